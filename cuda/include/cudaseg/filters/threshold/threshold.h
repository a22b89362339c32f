// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"

#include <limits>
#include <vector>

/** Thresholds for a whole image. The functions take `count` pixels of any pixel type in the context's memory. Where
 * `present` is given, it has a byte for each pixel in the same memory, and the pixels whose byte is 0 are missing.
 * They report progress within the caller's phase, so that they can be a step of another filter. */
namespace cudaseg
{
/** Writes 1 where a pixel is above the threshold, and 0 elsewhere, which includes NaN and missing pixels. As in NumPy,
 * float pixels are compared with the float that is nearest to the threshold. Throws if the threshold is NaN. */
void
MarkAbove(Context &       context,
          ConstPixels     input,
          uint8_t *       output,
          int64_t         count,
          double          threshold,
          const uint8_t * present = nullptr);

/** Otsu's threshold, which divides the histogram where the variance between the two classes is greatest (N. Otsu, IEEE
 * Transactions on Systems, Man, and Cybernetics 9, 1979). The objects are the pixels above it.
 *
 * The image can be given in parts of any size and in any order, and on either back end:
 *
 *     OtsuHistogram otsu(type);
 *     if (otsu.NeedsRange())
 *       for (each part) otsu.AddToRange(context, part, count);
 *     for (each part) otsu.Add(context, part, count);
 *     const double threshold = otsu.Threshold();
 *
 * The result is that of scikit-image's threshold_otsu. Floating-point pixels get 256 bins between their extremes, and
 * integers get a bin for each value. There are two differences: NaN, infinities and missing pixels are ignored, and
 * integers that span more than MaximumBins values share bins. */
class OtsuHistogram
{
public:
  static constexpr int64_t MaximumBins = 1 << 20;

  explicit OtsuHistogram(ElementType type);

  /** Whether the first pass is needed. Pixels of 8 and 16 bits go without. */
  bool
  NeedsRange() const
  {
    return m_Type.bytes > 2;
  }

  /** The first pass, which finds the extremes. It must have seen all parts before the first call of Add. */
  void
  AddToRange(Context & context, ConstPixels input, int64_t count, const uint8_t * present = nullptr);

  /** The second pass, which counts the pixels of each bin. */
  void
  Add(Context & context, ConstPixels input, int64_t count, const uint8_t * present = nullptr);

  /** An image of a single value gives that value, so that nothing is above it. Throws if no pixel was counted. */
  double
  Threshold() const;

private:
  ElementType           m_Type;
  double                m_Minimum = std::numeric_limits<double>::infinity();
  double                m_Maximum = -std::numeric_limits<double>::infinity();
  std::vector<uint64_t> m_Counts;
};

/** Both passes of OtsuHistogram, for an image that is in memory. */
double
OtsuThreshold(Context & context, ConstPixels input, int64_t count, const uint8_t * present = nullptr);
} // namespace cudaseg
