// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/find_nuclei.h"
#include "cudaseg/segmenter/segmenter.h"

namespace cudaseg
{
/** The table of some nuclei. Lengths are in micrometres, or in pixels if their size is unknown. */
Table
NucleusTable(const Nuclei & nuclei);

/** Finds nuclei in a 2D image of any size, which it reads in boxes. Its further image is "probability". */
class NucleiSegmenter : public Segmenter
{
public:
  /** ListOptions describes these. */
  struct Options
  {
    NucleusOptions        detection;  ///< If its pixel size is 0, that comes from `pixelWidth` and the image's spacing.
    std::optional<double> pixelWidth; ///< In micrometres. The pixel's shape still comes from the spacing.
    std::string           checkpoint; ///< See NucleusStorage for these two.
    std::string           imageVersion;
  } options;

  OptionList
  ListOptions() override;
  ImageUse
  Use() const override;
  double
  SecondsPerPixel() const override;
  Parameters
  GetParameters() override;

  /** The options with the pixel size settled. */
  const NucleusOptions &
  Detection() const
  {
    return m_Detection;
  }
  bool
  HasNuclei() const
  {
    return m_Nuclei.has_value();
  }
  /** Those of the last run, unless they have been forgotten. */
  const Nuclei &
  GetNuclei() const;

  /** For a caller that shares the tiles out among machines. It must not outlive the context. */
  NucleusSource
  Tiles(Context & context) const;

private:
  void
  Prepare() override;
  MemoryNeeds
  FilterNeeds(bool onDevice) const override;
  bool
  PlanFilter(const Context & context) override;
  void
  Execute(Context & context, const WholeLabels & labels) override;
  void
  Paint(Context & context, const Window & box, size_t result, Pixels labels) override;
  bool
  PaintsBoxes() const override
  {
    return true;
  }
  Table
  MakeTable(Context &, size_t) override
  {
    return NucleusTable(GetNuclei());
  }
  void
  ForgetFilter() override
  {
    m_Nuclei.reset();
  }

  std::array<double, 2>
  ChoosePixelSize() const;
  /** All but the reading. */
  NucleusSource
  Describe() const;
  uint64_t
  PixelBytes() const;

  NucleusOptions        m_Detection;
  int64_t               m_LargestRead = NucleusSource{}.largestRead;
  std::optional<Nuclei> m_Nuclei;
};
} // namespace cudaseg
