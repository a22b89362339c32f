// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/ray_tracing.h"
#include "cudaseg/segmenter/segmenter.h"

namespace cudaseg
{
/** Ray-traced segmentation of a whole frame. It keeps its working memory for the next frame. Its further
 * images are "depth" and "edges". */
class RayTracingSegmenter : public Segmenter
{
public:
  /** ListOptions describes these. */
  struct Options
  {
    RayInput   kind = RayInput::Auto;
    RayOptions tracing; ///< Its `measure` and `memoryLimit` follow the settings.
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

  /** These two are of the last run, and valid until the next. */
  const RegionTable &
  Regions() const
  {
    return m_Tracer.Regions();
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
  }

private:
  void
  Prepare() override;
  MemoryNeeds
  FilterNeeds(bool onDevice) const override;
  bool
  PlanFilter(const Context &) override
  {
    return false;
  }
  void
  Execute(Context & context, const WholeLabels & labels) override;
  Table
  MakeTable(Context & context, size_t result) override;

  /** `read(name)` gives the values of an image. */
  RayFrame
  MakeFrame(const std::function<ConstPixels(const std::string &)> & read) const;
  RayFrame
  FrameWithoutPixels() const;
  /** What the images and the labels take beside the tracer. */
  uint64_t
  HeldBytes() const;

  Options   m_Used; ///< With the kind settled.
  RayTracer m_Tracer;
  RayResult m_Result;
};
} // namespace cudaseg
