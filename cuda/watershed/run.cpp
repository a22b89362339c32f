// SPDX-License-Identifier: Apache-2.0
#include "watershed/run.h"

#include "cudaseg/runtime/pool.h"
#include "watershed/merging/merger.h"

#include <algorithm>
#include <vector>

namespace cudaseg
{
namespace
{
WatershedJob
JobOf(const WatershedRequest & request)
{
  WatershedJob job = request.job;
  job.SetLabelling(request.labelling);
  return job;
}

/** The job for slabs that are cut from inputs in memory, so that nothing upstream makes them. */
WatershedJob
JobInMemory(const WatershedRequest & request)
{
  WatershedJob job = JobOf(request);
  job.upstreamVoxelBytes = job.upstreamFixedBytes = job.upstreamFirstBytes = 0;
  return job;
}

uint64_t
WholeBytesWithoutGraph(const WatershedRequest & request)
{
  return InMemoryBytes(JobOf(request)) + request.pulledBytes * request.job.shape.Count();
}

/** The inputs and labels of the whole volume, and a piece of the labels on its way to them. */
uint64_t
HeldBytes(const WatershedRequest & request)
{
  const WatershedJob & job = request.job;
  return (request.pulledBytes + job.labels.bytes) * job.shape.Count() + job.labels.bytes * Squeezed(job.shape).Slice();
}

/** The least budget for working in slabs on a volume that is in memory already. */
uint64_t
HeldBudget(const WatershedRequest & request, bool onDevice, uint64_t graphBytes)
{
  return HeldBytes(request) + LeastBudget(JobInMemory(request), onDevice, graphBytes);
}

/** The least budget that has room for a graph of this size, as every larger one has. */
uint64_t
BudgetForGraph(const WatershedRequest & request, bool onDevice, uint64_t graphBytes)
{
  // A budget that holds the whole volume is spent on that. The rest must then do for streaming.
  const uint64_t streamed = LeastBudget(JobOf(request), onDevice, graphBytes);
  const uint64_t held = HeldBudget(request, onDevice, graphBytes);
  return request.slabDepth > 0 || held <= WholeBudget(request) ? streamed : std::max(streamed, held);
}
} // namespace

uint64_t
WholeBudget(const WatershedRequest & request)
{
  return WholeBytesWithoutGraph(request) + UsualGraphBytes(JobOf(request));
}

uint64_t
LeastBudget(const WatershedRequest & request, bool onDevice)
{
  return request.job.shape.Count() == 0 ? 0 : std::min(WholeBudget(request), SlabBytes(JobOf(request), 1, onDevice));
}

void
WatershedRun::Plan(const Context & context, const WatershedRequest & request)
{
  watershed::CheckLabelling(request.labelling, request.job.hasMarkers);
  if (m_Streamed && !m_Streamed->Allows(request.labelling))
  {
    m_Streamed.reset();
  }
  if (request.job.hasMarkers != m_Request.job.hasMarkers || !(request.job.labels == m_Request.job.labels))
  {
    m_Streamed.reset();
    if (WholeBudget(request) > request.memoryBudget)
    {
      m_Basins.reset();
    }
  }
  if (m_Streamed || m_Basins)
  {
    m_Request.labelling = request.labelling;
    m_Request.job.hasMarkers = request.job.hasMarkers;
    m_Request.job.labels = request.job.labels;
    return;
  }

  m_Request = request;
  m_Request.job = JobOf(request);
  m_StreamingBudget = 0;
  const WatershedJob & job = m_Request.job;
  const uint64_t       whole = WholeBudget(request);
  const uint64_t       budget = request.memoryBudget;
  const bool fitsDevice = !context.OnDevice() || InMemoryBytes(job) + UsualGraphBytes(job) +
                                                     (job.InputBytes() + job.upstreamVoxelBytes) * job.shape.Count() <=
                                                   AvailableDeviceMemory() / 4 * 3;
  m_Streams = job.shape.Count() > 0 && (request.slabDepth > 0 || whole > budget || !fitsDevice);
  if (const uint64_t least = LeastBudget(request, context.OnDevice()); request.slabDepth == 0 && budget < least)
  {
    throw BudgetError("the watershed of this image needs a memory budget of at least " + DescribeBytes(least) +
                        ", not " + DescribeBytes(budget),
                      least);
  }
}

LabelCount
WatershedRun::Segment(Context & context, const WatershedInput & input, Pixels labels)
{
  const WatershedJob job = JobInMemory(m_Request);
  const uint64_t     budget = m_Request.memoryBudget;
  if (!m_Streamed && !m_Basins && !job.KeepsRelief())
  {
    const uint64_t count = Watershed(context, input.relief, input.mask, labels, job.shape, m_Request.options);
    return { count, count };
  }
  if (!m_Streamed)
  {
    if (!m_Basins || m_Basins->GetPlace() != context.GetPlace())
    {
      m_Basins.emplace(context, input, job.shape, m_Request.options);
    }
    const uint64_t others = WholeBytesWithoutGraph(m_Request);
    try
    {
      return m_Basins->Paint(context, input, m_Request.labelling, labels, budget - std::min(budget, others));
    }
    catch (const GraphTooLarge & error)
    {
      if (HeldBudget(m_Request, context.OnDevice(), 0) > budget)
      {
        Refuse(context, error, 0, others + error.NeededBytes());
      }
    }
    m_Basins.reset();
    TrimHostPool(0);
  }
  const auto read = [&](int64_t first, int64_t) {
    const int64_t skip = first * Squeezed(job.shape).Slice();
    return WatershedInput{ input.relief + skip,
                           input.mask != nullptr ? input.mask + skip : nullptr,
                           input.markers + skip };
  };
  LabelCount count = Stream(context, { read }, job, budget - HeldBytes(m_Request));
  PaintFromSlabs(context, labels);
  return count;
}

void
WatershedRun::PaintFromSlabs(Context & context, Pixels labels)
{
  const Shape shape = Squeezed(m_Request.job.shape);
  // Streaming writes to host memory, and the labels may be on a device.
  std::vector<char> slice(labels.Type().bytes * shape.Slice());
  for (int64_t z = 0; z < shape.nz; ++z)
  {
    Write(context, z, z + 1, { slice.data(), labels.Type() });
    context.CopyIn((labels + z * shape.Slice()).Data(), slice.data(), slice.size());
  }
}

LabelCount
WatershedRun::SegmentInSlabs(Context & context, const SlabSource & source)
{
  return Stream(context, source, JobOf(m_Request), m_Request.memoryBudget);
}

LabelCount
WatershedRun::Stream(Context & context, const SlabSource & source, const WatershedJob & job, uint64_t budget)
{
  try
  {
    if (!m_Streamed)
    {
      const SlabPlan plan = PlanSlabs(context, job, budget, m_Request.slabDepth);
      m_SlabDepth = plan.depth;
      m_Streamed =
        std::make_unique<StreamedBasins>(context, source, job, m_Request.options, plan, m_Request.scratchDirectory);
    }
    return m_Streamed->Choose(context, m_Request.labelling);
  }
  catch (const GraphTooLarge & error)
  {
    m_Streamed.reset();
    Refuse(context, error, error.NeededBytes(), BudgetForGraph(m_Request, context.OnDevice(), error.NeededBytes()));
  }
}

void
WatershedRun::Refuse(const Context & context, const GraphTooLarge & error, uint64_t graphBytes, uint64_t neededBudget)
{
  const uint64_t streamed = LeastBudget(JobOf(m_Request), context.OnDevice(), graphBytes);
  m_StreamingBudget = streamed < WholeBudget(m_Request) ? streamed : 0;
  throw BudgetError(std::string(error.what()) + ", and so a memory budget of " + DescribeBytes(neededBudget) +
                      "; raise the budget, or smooth the image so that it has fewer basins",
                    neededBudget);
}

void
WatershedRun::ForgetMarkers()
{
  if (m_Request.job.hasMarkers)
  {
    m_Streamed.reset();
  }
}

void
WatershedRun::Forget()
{
  m_Basins.reset();
  m_Streamed.reset();
}
} // namespace cudaseg
