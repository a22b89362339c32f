// SPDX-License-Identifier: Apache-2.0
// The part of RayTracingSegmenter that takes the slices of a volume for the frames of a video.

#include "cudaseg/ray_tracing/segmenter.h"

#include "cudaseg/runtime/scratch_file.h"
#include "ray_tracing/table/columns.h"
#include "segmenter/input/input_reader.h"

namespace cudaseg
{
bool
RayTracingSegmenter::IsVideo() const
{
  return m_Used.tracks && Image().shape.nz > 1;
}

Shape
RayTracingSegmenter::FrameShape() const
{
  const Shape & shape = Image().shape;
  return IsVideo() ? Shape{ shape.nx, shape.ny } : shape;
}

bool
RayTracingSegmenter::PlanFilter(const Context &)
{
  return IsVideo() && Budget() < FilterNeeds(false).whole;
}

void
RayTracingSegmenter::ExecuteVideo(Context & context, const WholeLabels & labels)
{
  const Shape &     shape = Image().shape;
  const ElementType type = settings.labelType;
  const size_t      frameBytes = shape.Slice() * type.bytes;
  auto              spool = Streams() ? std::make_shared<ScratchFile>(settings.scratchDirectory) : nullptr;
  const Block       room(context.GetPlace(), spool ? frameBytes : 0);
  const Block       onHost(HostPlace, spool && context.OnDevice() ? frameBytes : 0);
  const Pixels      first = spool ? Pixels(room.Data(), type) : labels(0);

  const MemoryNeeds needs = FilterNeeds(false);
  const uint64_t    spareBytes = Budget() - std::min(Budget(), Streams() ? needs.least : needs.whole);

  // The tracer would take the progress to its end in each frame, so it gets a context that reports none.
  Context  silent(OptionsFor(context, context.GetPlace()));
  uint64_t largest = 0; // New labels count upwards from 1, so all up to this one are used.
  m_Tracker.Reset();
  context.BeginPhase(1);
  for (int64_t slice = 0; slice < shape.nz; ++slice)
  {
    context.Tick(static_cast<double>(slice) / static_cast<double>(shape.nz));
    TraceFrame(context, silent, SlicesOf(shape, slice, slice + 1), first + (spool ? 0 : slice * shape.Slice()));
    largest = std::max(largest, m_Tracker.Tracked().empty() ? 0 : m_Tracker.Tracked().back().label);
    m_TrackedRows->KeepWithin(spareBytes, settings.scratchDirectory);
    if (spool && context.OnDevice())
    {
      CopyAcross(context, { onHost.Data(), HostPlace }, { room.Data(), room.GetPlace() }, frameBytes, "the labels");
    }
    if (spool)
    {
      spool->Write(slice * frameBytes, context.OnDevice() ? onHost.Data() : room.Data(), frameBytes);
    }
  }
  if (spool)
  {
    ReleaseSources();
  }
  m_Count = { largest, largest };
  m_Counts = { m_Count };
  m_Spool = std::move(spool);
}

void
RayTracingSegmenter::Paint(Context &, const Window & box, size_t, Pixels labels)
{
  const size_t bytes = labels.Type().bytes;
  m_Spool->Read(IndexOf(box.whole, box.corner) * bytes, labels.Data(), box.size.Count() * bytes);
}
} // namespace cudaseg
