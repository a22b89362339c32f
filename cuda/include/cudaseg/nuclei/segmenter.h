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
    double                expansion = 0; ///< Above 0, the labels are cells. In micrometres, or else in pixels.
    std::optional<double> probabilityMaximum;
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
  /** For the same caller. It throws for what only the pixels show to be wrong, as a run does before its search. */
  void
  CheckPixels(Context & context) const;
  /** For the same caller. It takes these nuclei for the result of a run, so that their table can be asked for. */
  void
  Adopt(Context & context, Nuclei nuclei);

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
  MakeTable(Context & context, size_t) override;
  void
  ForgetFilter() override
  {
    m_Nuclei.reset();
    m_Means.reset();
  }

  std::array<double, 2>
  ChoosePixelSize() const;
  /** All but the reading. */
  NucleusSource
  Describe() const;
  uint64_t
  PixelBytes() const;
  /** Whether the table has the channels' means. */
  bool
  MeasuresChannels() const;
  /** What painting cells and measuring channels take, beside the pixels that they read. */
  uint64_t
  CellBytes() const;

  NucleusOptions        m_Detection;
  int64_t               m_LargestRead = NucleusSource{}.largestRead;
  std::optional<Nuclei> m_Nuclei;

  std::shared_ptr<const InputReader> m_Channels;    ///< Reads all the image's channels, whichever are chosen.
  std::shared_ptr<const InputReader> m_Probability; ///< Reads that image with its scale. It may be null.
  std::optional<Table>               m_Means;       ///< Kept with the nuclei, because they take a pass over the image.
};
} // namespace cudaseg
