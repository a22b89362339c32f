// SPDX-License-Identifier: Apache-2.0
#include "watershed/streaming/stored_volume.h"

#include "cudaseg/runtime/buffer.h"
#include "runtime/async_task.h"
#include "runtime/event.h"

#include <numeric>

namespace cudaseg::watershed
{
namespace
{
/** Distance 1 in a slice needs the directions of the next, and they need the relief of the one after. */
constexpr int64_t Margin = 2;

void *
Provide(Block & block, Place place, size_t bytes)
{
  if (block.Data() == nullptr)
  {
    block = Block(place, bytes);
  }
  return block.Data();
}

/** Copies the inputs of a slab into blocks that have room for `most` voxels. */
WatershedInput
Keep(Context & context, const WatershedInput & input, int64_t voxels, int64_t most, SlabBlocks & blocks)
{
  const auto copy = [&](ConstPixels pixels, Block & block) {
    if (pixels.Data() != nullptr)
    {
      context.Copy(
        Provide(block, context.GetPlace(), most * pixels.Type().bytes), pixels.Data(), voxels * pixels.Type().bytes);
    }
    return ConstPixels(block.Data(), pixels.Type());
  };
  const WatershedInput kept{ copy(input.relief, blocks.relief),
                             copy(input.mask, blocks.mask).As<uint8_t>(),
                             copy(input.markers, blocks.markers) };
  context.Synchronize();
  return kept;
}
} // namespace

StoredVolume::StoredVolume(const WatershedJob & job, const std::string & scratchDirectory)
  : m_Job(job)
  , m_Shape(Squeezed(job.shape))
  , m_Codes(scratchDirectory, m_Shape.Slice())
{
  if (job.KeepsRelief())
  {
    m_Relief.emplace(scratchDirectory, m_Shape.Slice() * job.relief.bytes);
  }
  if (job.hasMarkers)
  {
    m_Markers.emplace(scratchDirectory, m_Shape.Slice() * job.labels.bytes);
  }
  if (job.hasMarkers && job.hasMask && !job.isFlooded)
  {
    m_Mask.emplace(scratchDirectory, m_Shape.Slice());
  }
}

std::set<int64_t>
StoredVolume::Fill(Context &                context,
                   const Slabs &            slabs,
                   const SlabSource &       source,
                   const WatershedOptions & options,
                   double                   progressEnd)
{
  const Shape & shape = slabs.shape;
  const int64_t most = std::min(slabs.depth + 2 * Margin, shape.nz) * shape.Slice();
  const double  progressBegin = context.PhaseEnd();
  const int64_t slice = shape.Slice();
  {
    const Buffer<Code> outside(context, slice);
    context.Fill(outside.Data(), Masked, outside.Bytes());
    m_Codes.Put(context, -1, 0, outside.Data());
    m_Codes.Put(context, shape.nz, shape.nz + 1, outside.Data());
  }

  const auto           operations = Operations::For(context);
  std::set<int64_t>    unresolved;
  SlabBlocks           blocks[2];
  std::optional<Event> computed[2];
  const DrainOnExit    drain(context);
  AsyncTask            storing(context);
  for (int64_t slab = 0; slab < slabs.Count(); ++slab)
  {
    const int64_t first = slabs.First(slab);
    const int64_t end = slabs.End(slab);
    context.BeginPhase(progressBegin +
                       (progressEnd - progressBegin) * static_cast<double>(end) / static_cast<double>(shape.nz));
    const int64_t  from = std::max<int64_t>(first - Margin, 0);
    const Shape    part{ shape.nx, shape.ny, std::min(end + Margin, shape.nz) - from };
    WatershedInput input = source.read(from, from + part.nz);
    m_Job.RequireTypesOf(input);
    if (slab == 0 && input.mask == nullptr) // An image that was read whole may have turned out to lack nothing.
    {
      m_Mask.reset();
    }
    SlabBlocks & own = blocks[slab % 2];
    if (context.OnDevice() || m_Relief || m_Markers) // They are still in use when the source is next called.
    {
      if (!context.OnDevice()) // There one copy does, which is stored while the source makes the next slab.
      {
        storing.Finish();
      }
      input = Keep(context, input, part.Count(), most, context.OnDevice() ? own : blocks[0]);
    }

    const Flow flow{ static_cast<Code *>(Provide(own.codes, context.GetPlace(), most + CodePadding)),
                     part,
                     options.fullyConnected };
    Problem    problem = MakeProblem(input, flow.codes, m_Job.shape, options);
    problem.shape = part;
    const int64_t skip = (first - from) * slice;
    operations->StartFlow(problem, { m_Job.isFlooded ? input.markers.Data() : nullptr, m_Job.labels }, flow);
    if (m_Job.isFlooded)
    {
      operations->ListMarkers(input.markers + skip,
                              { flow.codes + skip, { shape.nx, shape.ny, end - first }, flow.fullyConnected },
                              m_MarkerValues);
    }
    std::optional<Event> & event = computed[slab % 2];
    if (context.OnDevice())
    {
      event.emplace().Record(context.Stream());
    }

    storing.Finish();
    storing.Start([=, &slabs, &event, &unresolved](Context & beside) {
      if (event)
      {
        event->Wait();
      }
      Code allBits = 0;
      m_Codes.Put(beside, first, end, flow.codes + skip, [&](const Code * codes, size_t count) {
        allBits = std::accumulate(codes, codes + count, allBits, std::bit_or<Code>());
      });
      if (allBits > StepBits)
      {
        unresolved.insert({ std::max<int64_t>(slab - 1, 0), slab, std::min(slab + 1, slabs.Count() - 1) });
      }
      if (m_Relief)
      {
        m_Relief->Put(beside, first, end, (input.relief + skip).Data());
      }
      if (m_Mask)
      {
        m_Mask->Put(beside, first, end, input.mask + skip);
      }
      if (m_Markers)
      {
        m_Markers->Put(beside, first, end, (input.markers + skip).Data());
      }
    });
    TrimPool(context);
  }
  storing.Finish();
  if (source.release)
  {
    source.release();
  }
  return unresolved;
}

void
StoredVolume::Load(Context & context, const Slabs & slabs, int64_t slab, bool withRelief, SlabBlocks & blocks) const
{
  const int64_t first = slabs.First(slab);
  const int64_t end = slabs.End(slab);
  const int64_t slice = slabs.shape.Slice();
  const int64_t most = slabs.WithHalos(0).Count();
  auto *        codes = static_cast<Code *>(Provide(blocks.codes, context.GetPlace(), most + CodePadding));
  m_Codes.Get(context, first, end, codes + slice);
  context.Fill(codes, Stay, slice);
  context.Fill(codes + (end - first + 1) * slice, Stay, slice + CodePadding);
  if (m_Relief && withRelief)
  {
    m_Relief->Get(context, first - 1, end + 1, Provide(blocks.relief, context.GetPlace(), most * m_Job.relief.bytes));
  }
  if (m_Markers && (withRelief || m_Job.isFlooded))
  {
    m_Markers->Get(context, first - 1, end + 1, Provide(blocks.markers, context.GetPlace(), most * m_Job.labels.bytes));
  }
}

void
StoredVolume::WillLoad(const Slabs & slabs, int64_t slab, bool withRelief) const
{
  m_Codes.WillGet(slabs.First(slab), slabs.End(slab));
  if (m_Relief && withRelief)
  {
    m_Relief->WillGet(slabs.First(slab), slabs.End(slab));
  }
}

SlabSource
StoredVolume::FloodedSource(Context & context, const SliceStore & flooded) const
{
  const auto blocks = std::make_shared<SlabBlocks>();
  const auto read = [this, blocks, &context, &flooded](int64_t first, int64_t end) {
    context.Synchronize();
    *blocks = {};
    const auto load = [&](const SliceStore & store, size_t voxelBytes, Block & block) {
      store.Get(context, first, end, Provide(block, context.GetPlace(), (end - first) * m_Shape.Slice() * voxelBytes));
      return block.Data();
    };
    return WatershedInput{ { load(flooded, m_Job.relief.bytes, blocks->relief), m_Job.relief },
                           m_Mask ? static_cast<const uint8_t *>(load(*m_Mask, 1, blocks->mask)) : nullptr,
                           { load(*m_Markers, m_Job.labels.bytes, blocks->markers), m_Job.labels } };
  };
  const auto release = [blocks, &context] {
    context.Synchronize();
    *blocks = {};
  };
  return { read, release };
}
} // namespace cudaseg::watershed
