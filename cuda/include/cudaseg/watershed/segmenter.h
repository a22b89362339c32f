// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/segmenter.h"
#include "cudaseg/watershed/watershed.h"

namespace cudaseg
{
class LabelSums;
class WatershedRun;
struct SlabSource;
struct WatershedRequest;
namespace watershed
{
struct Recipe;
}

/** Which voxels of an image are objects: those above a value, or with `inverts` all the others. */
struct Threshold
{
  enum class Method
  {
    Value,
    Otsu, ///< The value is Otsu's, for the smoothed image.
    Local ///< The same, after the image's local mean has been subtracted.
  };

  Method method = Method::Otsu;
  double value = 0;
};

/** The least spacing along an axis that is longer than 1. */
double
FinestSpacing(const Shape & shape, const Vector3 & spacing);

/** The watershed of an image's gradient, of the image itself, or of the distance map of its objects. Its further image
 * is "markers". Plan and Run with a context reuse the basins after a change to only the level or the labelling, and
 * after a change of the markers if HoldsBasins. */
class WatershedSegmenter : public Segmenter
{
public:
  /** ListOptions describes these. */
  struct Options
  {
    std::vector<double>      sigma; ///< One for all axes, or one each for x, y and z.
    bool                     isRelief = false;
    bool                     splitsObjects = false;
    std::optional<Threshold> threshold;
    std::optional<double>    localSigma;
    bool                     inverts = false;
    bool                     fillsHoles = false;
    bool                     descendsBySlope = false;
    std::optional<double>    level; ///< It replaces that of `labelling`.
    Labelling                labelling;
    WatershedOptions         descent;
    uint64_t                 slabDepth = 0; ///< Anything but 0 streams in slabs of so many slices, whatever the budget.
  } options;

  /** Makes each later Run or Segment use the relief and the basins of the first again, which is much sooner done. Only
   * the level, the labelling and the markers may then change. They are freed with the segmenter. */
  bool keepsBasins = false;

  WatershedSegmenter();
  ~WatershedSegmenter() override;

  OptionList
  ListOptions() override;
  ImageUse
  Use() const override;
  double
  SecondsPerPixel() const override;
  Parameters
  GetParameters() override;
  bool
  MeasuresApart() const override
  {
    return true;
  }

  /** The mean of the image over a label, once GetTable has been called. */
  double
  Mean(uint64_t label) const;
  /** Whether the last run has left its basins in memory. */
  bool
  HoldsBasins() const;
  /** The slices in a slab, or 0 if the last run did not stream. */
  int64_t
  LastSlabDepth() const;
  /** After a graph was refused: a budget that has room for it by streaming, or 0 if there is none. */
  uint64_t
  StreamingBudget() const;

  // For a caller that shares the slabs out among machines.
  WatershedRequest
  Request() const;
  /** It makes the relief of each slab on its own, and must not outlive the context. */
  SlabSource
  Slabs(Context & context) const;
  /** The sums for the table over some slices, whose labels are in the context's memory. */
  std::vector<uint64_t>
  SumSlab(Context & context, int64_t first, int64_t end, ConstPixels labels) const;
  /** The table from the sums of all slabs, which `next` gives in any order, and then nothing. */
  Table
  JoinSums(const std::function<std::optional<std::vector<uint64_t>>()> & next) const;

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
  Table
  MakeTable(Context & context, size_t result) override;
  void
  ForgetFilter() override;

  void
  CheckOptions() const;
  watershed::Recipe
  GetRecipe() const;
  SlabSource
  Source(Context & context, bool isAlone) const;
  /** The inputs of the whole image, from the copy that `keepsBasins` makes. `held` takes the markers. */
  WatershedInput
  KeptInput(Context & context, const SlabSource & source, PreparedPixels & held);
  void
  Flood(Context & context, const WholeLabels & labels);
  std::shared_ptr<LabelSums>
  NewSums(uint64_t bytes) const;
  void
  StartMeasuring();
  /** Adds slices to the sums if they are the next. The labels start at slice `first`, and lie in `place`. */
  void
  Measure(Context & context, int64_t first, int64_t end, ConstPixels labels, Place place);

  Options                       m_Used; ///< With the defaults settled.
  std::unique_ptr<WatershedRun> m_Run;
  Block                         m_KeptRelief;
  Block                         m_KeptMask;
  std::shared_ptr<LabelSums>    m_Sums;
};
} // namespace cudaseg
