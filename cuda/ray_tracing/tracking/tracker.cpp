// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/ray_tracing/tracker.h"

#include "cudaseg/runtime/memory.h"
#include "primitives/label_range.h"
#include "ray_tracing/points/points.h"
#include "ray_tracing/tracking/frame_memory.h"
#include "runtime/message.h"

#include <algorithm>

namespace cudaseg
{
using namespace ray_tracing;

namespace
{
/** Labels each region that has no label yet with the next after `last` that is not `taken`. Returns the last that it
 * gave. */
uint64_t
GiveNewLabels(std::vector<Track> & tracks, std::vector<uint64_t> taken, uint64_t last, uint64_t largest)
{
  std::sort(taken.begin(), taken.end());
  for (Track & track : tracks)
  {
    while (track.label == 0)
    {
      last = last >= largest ? 1 : last + 1;
      track.label = std::binary_search(taken.begin(), taken.end(), last) ? 0 : last;
    }
  }
  return last;
}
} // namespace

void
CheckTracking(const RayFrame & frame, const Shape & shape, const RayOptions & tracing, const TrackOptions & options)
{
  Require(tracing.output != RayOutput::Sparse, "a sparse net cannot be tracked, because its regions do not last");
  Require(shape.ny == 1 || shape.nz == 1, "a frame that is tracked must be 2D");
  Require(options.maximumGap >= 0, "the maximum gap must not be negative");
  CheckRayTracing(frame, shape, tracing);
}

uint64_t
TrackingBytes(const Shape & shape, const RayOptions & tracing)
{
  // These are the present frame, the last, the one before a cut, and a copy for another back end.
  constexpr uint64_t Frames = 4;
  // A region has tracks, and up to 16 slots in the table of overlaps and as many in the host's copy.
  constexpr uint64_t BytesPerRegion = Frames * sizeof(Track) + sizeof(RegionSums) + 32 * sizeof(Overlap);
  const Lattice      lattice = Lattice::For(shape, tracing.seedSpacing);
  const uint64_t     seeds = DivideUp(shape.nx, tracing.seedSpacing) * DivideUp(shape.Rows(), tracing.seedSpacing);
  const uint64_t     regions = tracing.output == RayOutput::Merged && tracing.linkLimit == 0 ? seeds / 4 : seeds;
  return Frames * 2 * (sizeof(Sample) * lattice.Samples() + sizeof(Cell) * lattice.Cells()) + regions * BytesPerRegion;
}

void
Tracker::Reset()
{
  m_Last = m_BeforeCut = nullptr;
  m_Frames = m_LastNewLabel = 0;
  m_Tracked.clear();
  m_Tracer.m_Regions.Clear();
}

RayResult
Tracker::Segment(Context &          context,
                 const RayFrame &   frame,
                 const Shape &      shape,
                 const RayOptions & tracing,
                 Pixels             labels)
{
  m_Tracked.clear();
  m_Tracer.m_Regions.Clear();
  CheckTracking(frame, shape, tracing, options);
  if (shape.Count() == 0)
  {
    return {};
  }
  const uint64_t ownBytes = TrackingBytes(shape, tracing);
  RayOptions     limited = tracing;
  limited.memoryLimit = tracing.memoryLimit == 0 ? 0 : std::max(tracing.memoryLimit, ownBytes + 1) - ownBytes;
  try
  {
    const RayResult result = m_Tracer.Segment(context, frame, shape, limited, labels);
    Follow(
      context, WithDepthOfPoints(frame, m_Tracer.m_DepthOfPoints), shape, tracing.seedSpacing, result.regions, labels);
    return result;
  }
  catch (const BudgetError & error)
  {
    const uint64_t needed = error.NeededBytes() + ownBytes;
    throw BudgetError("tracking this frame needs a memory budget of " + DescribeBytes(needed), needed);
  }
}

void
Tracker::Follow(Context &        context,
                const RayFrame & frame,
                const Shape &    shape,
                int              seedSpacing,
                uint64_t         regions,
                Pixels           labels)
{
  const auto   gap = static_cast<uint64_t>(options.maximumGap);
  const Expiry expiry{ gap, LargestLabel(labels.Type()) };
  const auto   present = std::make_shared<FrameMemory>(context, frame, Lattice::For(shape, seedSpacing), m_Frames);
  Memory       beforeCut = m_BeforeCut && m_BeforeCut->frameNumber + gap + 1 >= m_Frames ? m_BeforeCut : nullptr;
  uint64_t     lastNewLabel = m_LastNewLabel;
  try
  {
    present->TakeSamples(context, frame, { labels.Data(), labels.Type() }, regions);
    const auto continues = [&](const Memory & earlier) {
      const auto alignment = earlier && earlier->IsComparableWith(*present)
                               ? Align(present->lattice, earlier->thumbnail, present->thumbnail)
                               : std::nullopt;
      if (alignment)
      {
        present->ContinueTracks(context, *earlier, *alignment, expiry);
      }
      return alignment.has_value();
    };
    if (continues(beforeCut))
    {
      beforeCut = nullptr;
    }
    else if (!continues(m_Last))
    {
      present->StartAfresh(context);
      // An interruption may be several unlike frames. A scene that has lasted takes the place of the one before it.
      const auto hasLasted = [&](const Track & track) { return track.firstFrame < m_Last->frameNumber; };
      if (!beforeCut || beforeCut->tracks.empty() ||
          std::any_of(m_Last->tracks.begin(), m_Last->tracks.end(), hasLasted))
      {
        beforeCut = m_Last;
      }
    }

    if (beforeCut && beforeCut->tracks.size() + present->tracks.size() > expiry.largestLabel)
    {
      beforeCut = nullptr;
    }
    std::vector<uint64_t> taken;
    for (const Memory & memory : { Memory(present), beforeCut })
    {
      for (size_t i = 0; memory && i < memory->tracks.size(); ++i)
      {
        taken.push_back(memory->tracks[i].label);
      }
    }
    lastNewLabel = GiveNewLabels(present->tracks, std::move(taken), lastNewLabel, expiry.largestLabel);
    present->WriteLabels(context, regions, labels);
  }
  catch (...)
  {
    if (context.OnDevice()) // Queued work may still use the present frame's samples.
    {
      device::Drain(context.Stream());
    }
    m_Tracer.m_Regions.Clear();
    throw;
  }

  std::vector<uint64_t> given;
  for (size_t region = 0; region < regions; ++region)
  {
    const Track & track = present->tracks[region];
    given.push_back(track.label);
    m_Tracked.push_back({ track.label, m_Frames - track.firstFrame });
  }
  std::sort(m_Tracked.begin(), m_Tracked.end(), [](const auto & a, const auto & b) { return a.label < b.label; });
  if (m_Tracer.m_Regions.Count() > 0)
  {
    m_Tracer.m_Regions.Relabel(given);
  }
  m_Last = present;
  m_BeforeCut = beforeCut;
  m_LastNewLabel = lastNewLabel;
  ++m_Frames;
}
} // namespace cudaseg
