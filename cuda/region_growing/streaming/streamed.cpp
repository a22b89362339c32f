// SPDX-License-Identifier: Apache-2.0
#include "region_growing/streaming/streamed.h"

#include "primitives/label_range.h"
#include "region_growing/streaming/pieces.h"
#include "region_growing/streaming/strips.h"
#include "cudaseg/runtime/memory.h"

namespace cudaseg
{
using namespace region_growing;

StreamedSegments::StreamedSegments(Context &              context,
                                   const GrowingSource &  source,
                                   const GrowingJob &     job,
                                   const GrowingOptions & options,
                                   uint64_t               budget,
                                   const std::string &    scratchDirectory)
  : m_Shape(Squeezed(job.shape))
{
  CheckGrowing(options, job.shape, job.bands);
  if (job.shape.Count() == 0)
  {
    throw Error(ErrorKind::InvalidInput, "streamed region growing needs at least one pixel");
  }
  const uint64_t onDevice = context.OnDevice() ? UsableDeviceMemory() : budget;
  try
  {
    m_Shrunk = Shrink(context, source, job, options, std::min(budget, onDevice), scratchDirectory);
  }
  catch (const BudgetError & error)
  {
    if (onDevice >= budget)
    {
      throw;
    }
    throw Error(ErrorKind::OutOfDeviceMemory,
                "out of device memory: " + std::to_string(error.NeededBytes()) + " bytes are needed, and " +
                  std::to_string(onDevice) + " can be had");
  }

  const int64_t nodes = m_Shrunk->nodes;
  const auto    grower = Grower::For(context, options, m_Shape, job.bands);
  context.BeginPhase(0.8);
  TrimHostPool(0);
  grower->Join(nodes, m_Shrunk->edges, m_Shrunk->ranks, [&](const PieceSink & add) {
    m_Shrunk->pieces->ForEach([&](const Piece & piece) {
      add(piece);
      TrimHostPool(0);
    });
  });
  m_Shrunk->pieces.reset();

  grower->Run(context, StepsFor(options, job.hasSegments), [&](int64_t count) {
    const Buffer<uint32_t> labels(context, nodes);
    grower->Label(labels.Data());
    m_Counts.push_back(count);
    m_Labels.push_back(OnHost(context, labels));
    const int64_t stride = ModelFor(options, m_Shape, job.bands).RecordDoubles();
    m_Tables.emplace_back(
      count, job.shape, job.bands, options.measure ? grower->Records(count, stride) : std::vector<double>());
  });
}

StreamedSegments::~StreamedSegments() = default;

std::vector<uint32_t>
StreamedSegments::Parents(size_t scale) const
{
  std::vector<uint32_t> parents(m_Counts[scale] + 1);
  for (size_t node = 0; node < m_Labels[scale].size(); ++node)
  {
    parents[m_Labels[scale][node]] = m_Labels[scale + 1][node];
  }
  return parents;
}

int
StreamedSegments::StripRounds() const
{
  return m_Shrunk->rounds;
}

void
StreamedSegments::Write(int threads, size_t scale, int64_t first, int64_t end, Pixels labels) const
{
  if (scale >= m_Labels.size() || first < 0 || end > m_Shape.nz)
  {
    throw Error(ErrorKind::InvalidInput, "there is no such scale or slice");
  }
  const std::vector<uint32_t> & ofNode = m_Labels[scale];
  const RankWord *              ranks = m_Shrunk->ranks.data();
  Context                       host({ Backend::Cpu, threads, -1, {}, nullptr });
  RequireLabelsFit(m_Counts[scale], labels.Type(), "segments");
  ParallelRanges(host, end - first, DivideUp(1 << 16, m_Shape.Slice()), [&](int64_t from, int64_t to) {
    std::vector<uint32_t> pixels((to - from) * m_Shape.Slice());
    m_Shrunk->firstPixels.Get(host, first + from, first + to, pixels.data());
    (labels + from * m_Shape.Slice()).Visit(LabelTypes{}, [&](auto * output) {
      for (const uint32_t pixel : pixels)
      {
        *output++ = static_cast<Pointee<decltype(output)>>(pixel == None ? 0 : ofNode[NodeOfPixel(ranks, pixel)]);
      }
    });
  });
}
} // namespace cudaseg
