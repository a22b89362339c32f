// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/tracker.h"
#include "cudaseg/segmenter/segmenter.h"

namespace cudaseg
{
class ScratchFile;

namespace ray_tracing
{
class TableRows;
}

/** Ray-traced segmentation of a whole frame. It keeps its working memory for the next frame. Its further
 * images are "depth" and "edges".
 *
 * If it `tracks`, each run on a 2D image is the next frame of a video. A volume is then a whole video of its own, whose
 * frames are its slices, and it is streamed if it does not fit the budget. */
class RayTracingSegmenter : public Segmenter
{
public:
  /** ListOptions describes these. */
  struct Options
  {
    RayInput     kind = RayInput::Auto;
    RayOptions   tracing; ///< Its `measure` and `memoryLimit` follow the settings.
    bool         tracks = false;
    TrackOptions tracking;
  } options;

  OptionList
  ListOptions() override;
  ImageUse
  Use() const override
  {
    return {};
  }
  double
  SecondsPerPixel() const override;
  Parameters
  GetParameters() override;

  /** These two are of the last frame, and valid until the next. */
  const RegionTable &
  Regions() const
  {
    return m_Used.tracks ? m_Tracker.Regions() : m_Tracer.Regions();
  }
  const RayResult &
  Result() const
  {
    return m_Result;
  }

  void
  ReleaseWorkingMemory()
  {
    m_Tracer = {};
    m_Tracker.ReleaseWorkingMemory();
  }

  /** Starts a new video, whose labels count from 1 again. */
  void
  ResetTracking()
  {
    m_Tracker.Reset();
  }

private:
  void
  Prepare() override;
  MemoryNeeds
  FilterNeeds(bool onDevice) const override;
  bool
  PlanFilter(const Context &) override;
  void
  Execute(Context & context, const WholeLabels & labels) override;
  void
  Paint(Context & context, const Window & box, size_t result, Pixels labels) override;
  Table
  MakeTable(Context & context, size_t result) override;
  void
  ForgetFilter() override
  {
    m_Spool.reset();
  }

  bool
  IsVideo() const;
  Shape
  FrameShape() const;
  void
  CheckCamera() const;
  void
  ExecuteVideo(Context & context, const WholeLabels & labels);
  /** Reads a box through `reader` and segments it in `worker`, which is in the same place. */
  void
  TraceFrame(Context & reader, Context & worker, const Window & box, Pixels labels);
  /** Sets the count from the labels that tracking gave, in rising order. */
  void
  SetCount(std::vector<uint64_t> labels);

  /** `read(name)` gives the values of an image. */
  RayFrame
  MakeFrame(const std::function<ConstPixels(const std::string &)> & read) const;
  RayFrame
  FrameWithoutPixels() const;
  /** What the images and the labels take beside the tracer. */
  uint64_t
  HeldBytes(bool isStreamed) const;

  Options   m_Used; ///< With the kind settled.
  RayTracer m_Tracer;
  Tracker   m_Tracker;
  RayResult m_Result;

  // These are of the last run.
  LabelCount                              m_Count;
  std::shared_ptr<ray_tracing::TableRows> m_TrackedRows;
  std::shared_ptr<ScratchFile>            m_Spool; ///< The labels of a video that was streamed.
};
} // namespace cudaseg
