// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/tracking/frame_memory.h"

#include "cudaseg/runtime/buffer.h"
#include "segmenter/input/input_reader.h"

namespace cudaseg::ray_tracing
{
namespace
{
size_t
SampleBytes(const Lattice & lattice)
{
  return 2 * sizeof(Sample) * lattice.Samples();
}

/** Calls `step(steps, executor)` with the context's kind of TrackingSteps. */
template <typename TStep>
void
WithSteps(Context & context, const TStep & step)
{
  Dispatch(context, [&](auto executor) { step(TrackingSteps<decltype(executor)>{}, executor); });
}

template <typename T>
std::vector<T>
ToHost(Context & context, const Buffer<T> & buffer)
{
  std::vector<T> values(buffer.Count());
  context.CopyOut(values.data(), buffer.Data(), buffer.Bytes());
  return values;
}

std::vector<Overlap>
FindOverlaps(Context & context, const FramePair & pair, const Comparison & comparison, size_t tracks)
{
  for (uint32_t slots = 64;; slots *= 2)
  {
    if (slots < 4 * tracks)
    {
      continue;
    }
    Buffer<Overlap> table(context, slots + 1);
    table.Zero();
    WithSteps(context,
              [&](auto steps, auto executor) { steps.SumOverlaps(executor, pair, comparison, table.Data(), slots); });
    if (std::vector<Overlap> overlaps = ToHost(context, table); overlaps.back().key == 0)
    {
      const auto isFree = [](const Overlap & slot) { return slot.key == 0; };
      overlaps.erase(std::remove_if(overlaps.begin(), overlaps.end(), isFree), overlaps.end());
      return overlaps;
    }
  }
}

/** A copy in the context's memory of samples that lie elsewhere. */
Block
Fetch(Context & context, const FrameMemory & memory)
{
  const size_t bytes = SampleBytes(memory.lattice);
  const auto   copy = [&](const Block & from, Place place) {
    Block to(place, bytes);
    CopyAcross(context, { to.Data(), place }, { from.Data(), from.GetPlace() }, bytes, "the last frame");
    return to;
  };
  if (memory.block.GetPlace() == HostPlace)
  {
    return copy(memory.block, context.GetPlace());
  }
  Block onHost;
  try
  {
    onHost = copy(memory.block, HostPlace);
  }
  catch (const Error & error)
  {
    const std::string cause = "the tracker's memory of the last frame is on a GPU that has failed; reset the tracker";
    throw error.IsOfTheGpu() ? Error(ErrorKind::Backend, cause + ". The failure was: " + error.what()) : error;
  }
  return context.OnDevice() ? copy(onHost, context.GetPlace()) : std::move(onHost);
}
} // namespace

FrameMemory::FrameMemory(Context & context, const RayFrame & frame, const Lattice & onLattice, uint64_t number)
  : frameNumber(number)
  , lattice(onLattice)
  , bands(frame.values ? frame.bands : 0)
  , hasDepth(frame.depth.has_value())
  , block(context.GetPlace(), SampleBytes(lattice))
{}

void
FrameMemory::TakeSamples(Context & context, const RayFrame & frame, ConstPixels labels, uint64_t regions)
{
  const Buffer<Cell> cells(context, lattice.Cells());
  WithSteps(context, [&](auto steps, auto executor) {
    steps.TakeSamples(executor, frame, labels, lattice, Samples(), cells.Data());
  });
  thumbnail = Thumbnail(lattice, ToHost(context, cells));
  if (regions == 0)
  {
    return;
  }

  const Comparison   own{ {}, thumbnail.tolerance, thumbnail.mean };
  Buffer<RegionSums> sums(context, static_cast<int64_t>(regions));
  sums.Zero();
  WithSteps(context,
            [&](auto steps, auto executor) { steps.SumRegions(executor, lattice, Samples(), own, sums.Data()); });
  for (const RegionSums & region : ToHost(context, sums))
  {
    Track & track =
      tracks.emplace_back(Track{ 0, frameNumber, frameNumber, static_cast<float>(region.sums.samples), 0, 0, {} });
    if (track.samples > 0)
    {
      track.x = static_cast<float>(region.x) / track.samples;
      track.y = static_cast<float>(region.y) / track.samples;
      for (int c = 0; c < Look::Channels; ++c)
      {
        track.look[c] = own.origin[c] + region.sums.Mean(c) * own.tolerance[c];
      }
    }
  }
}

void
FrameMemory::StartAfresh(Context & context) const
{
  context.Fill(Samples() + lattice.Samples(), 0, SampleBytes(lattice) / 2);
}

bool
FrameMemory::IsComparableWith(const FrameMemory & other) const
{
  return lattice.width == other.lattice.width && lattice.height == other.lattice.height &&
         lattice.step == other.lattice.step && bands == other.bands && hasDepth == other.hasDepth;
}

void
FrameMemory::ContinueTracks(Context &           context,
                            const FrameMemory & earlier,
                            const Alignment &   alignment,
                            const Expiry &      expiry)
{
  const bool isElsewhere = earlier.block.GetPlace() != context.GetPlace();
  m_Fetched = isElsewhere ? Fetch(context, earlier) : Block();
  const FramePair pair{ lattice,
                        alignment.motion,
                        isElsewhere ? static_cast<const Sample *>(m_Fetched.Data()) : earlier.Samples(),
                        Samples() };

  std::vector<bool> isLeft;
  isLeft.reserve(earlier.tracks.size());
  for (const Track & track : earlier.tracks)
  {
    isLeft.push_back(track.lastFrame + expiry.maximumGap + 1 >= frameNumber && track.label <= expiry.largestLabel);
  }
  const std::vector<Overlap> overlaps =
    FindOverlaps(context, pair, alignment.comparison, tracks.size() + earlier.tracks.size());
  const std::vector<uint32_t> matches =
    MatchRegions({ earlier.tracks, tracks, overlaps, lattice, alignment.motion, alignment.comparison }, isLeft);
  for (size_t region = 0; region < matches.size(); ++region)
  {
    if (const uint32_t match = matches[region]; match != 0)
    {
      tracks[region].label = earlier.tracks[match - 1].label;
      tracks[region].firstFrame = earlier.tracks[match - 1].firstFrame;
      isLeft[match - 1] = false;
    }
  }

  // A lost track is kept if the next frame may still continue it, and as long as each region can have another label.
  std::vector<uint32_t> renumbered(earlier.tracks.size() + 1);
  for (size_t number = 0; number < earlier.tracks.size() && tracks.size() < expiry.largestLabel; ++number)
  {
    if (Track lost = earlier.tracks[number]; isLeft[number] && lost.lastFrame + expiry.maximumGap >= frameNumber)
    {
      const Shift shift = alignment.motion.At(lattice, static_cast<int32_t>(lost.x), static_cast<int32_t>(lost.y));
      lost.x -= static_cast<float>(shift.x);
      lost.y -= static_cast<float>(shift.y);
      tracks.push_back(lost);
      renumbered[number + 1] = static_cast<uint32_t>(tracks.size());
    }
  }
  const Buffer<uint32_t> numbers(context, renumbered);
  WithSteps(context, [&](auto steps, auto executor) { steps.CarryLostTracks(executor, pair, numbers.Data()); });
}

void
FrameMemory::WriteLabels(Context & context, uint64_t regions, Pixels labels)
{
  std::vector<uint64_t> replacements(regions + 1);
  for (size_t region = 0; region < regions; ++region)
  {
    replacements[region + 1] = tracks[region].label;
  }
  const Buffer<uint64_t> table(context, replacements);
  WithSteps(context, [&](auto steps, auto executor) {
    steps.Relabel(executor, labels, int64_t{ lattice.width } * lattice.height, table.Data());
  });
  context.Synchronize();
  m_Fetched = {};
}
} // namespace cudaseg::ray_tracing
