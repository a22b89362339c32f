// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

#include <array>
#include <iosfwd>
#include <optional>
#include <vector>

namespace cudaseg
{
/** The two measures of a segment's shape. Each is weighted by the area n, and is least for a compact segment. */
enum class ShapeFeatures
{
  /** The features of Baatz and Schaepe: the perimeter over sqrt(n), and the perimeter over that of the bounding box. */
  Perimeter,
  /** The features of Happ and others: the long axis of the fitted ellipse over the diameter of a disc of area n, and
   * the area of the bounding box over n. */
  Moments
};

enum class MergeRule
{
  /** Two segments merge when each is the other's best neighbour. */
  MutualBestFit,
  /** Each segment proposes to its best neighbour. A proposal wins if its hash is the least at both of its segments. */
  BestFit
};

std::ostream &
operator<<(std::ostream & stream, ShapeFeatures features);
std::ostream &
operator<<(std::ostream & stream, MergeRule rule);

struct GrowingOptions
{
  std::vector<double> scales; ///< In rising order. Each scale continues from the segments of the one before.
  double              shape = 0.1;
  double              compactness = 0.5;
  std::vector<double> bandWeights = {}; ///< If this is empty, every band has the weight 1.
  ShapeFeatures       shapeFeatures = ShapeFeatures::Perimeter;
  MergeRule           rule = MergeRule::MutualBestFit;
  uint64_t            minimumSize = 0;

  /** A pixel that has this value in every band is left out. It is compared in the pixels' type. */
  std::optional<double> noData = std::nullopt;

  /** Whether to measure the segments. Otherwise each SegmentTable holds only their count. */
  bool measure = false;

  /** The difference in value that counts as 1 against shape. 0 lets a segmenter choose it, and elsewhere stands for 1.
   */
  double unit = 0;
};

/** Dense arrays of one shape, in a context's memory. All but the pixels may be null. */
struct GrowingInput
{
  ConstPixels      pixels; ///< A pixel's bands are next to each other.
  int64_t          bands = 1;
  const uint8_t *  mask = nullptr;
  const uint32_t * segments = nullptr; ///< Neighbours with one value other than 0 start in one segment.
  const uint32_t * zones = nullptr;    ///< Neighbours with different values are never in one segment.

  /** The same arrays from a later pixel on. */
  GrowingInput
  From(int64_t pixel) const
  {
    const auto later = [pixel](const auto * array) { return array != nullptr ? array + pixel : nullptr; };
    return { pixels + pixel * bands, bands, later(mask), later(segments), later(zones) };
  }
};

/** The measures of one scale's segments, by label, in pixels. */
class SegmentTable
{
public:
  SegmentTable() = default;

  /** `records` has the engine's record of each segment, or is empty if the segments were not measured. */
  SegmentTable(uint64_t count, const Shape & shape, int64_t bands, std::vector<double> records);

  uint64_t
  Count() const
  {
    return m_Count;
  }

  uint64_t
  Area(uint64_t label) const;

  /** The number of pixel edges (in 3D, faces) that border other segments, left-out pixels or the outside. */
  uint64_t
  Perimeter(uint64_t label) const;

  /** The lowest and the highest corner of the bounding box, counted from 0. */
  std::array<Voxel, 2>
  Box(uint64_t label) const;

  double
  Mean(uint64_t label, int64_t band) const;

  /** The population standard deviation of a band. */
  double
  Deviation(uint64_t label, int64_t band) const;

private:
  /** Throws for a label or band that the table does not have. */
  const double *
  Record(uint64_t label, int64_t band = 0) const;

  uint64_t            m_Count = 0;
  Shape               m_Shape;
  int64_t             m_Bands = 0;
  std::vector<double> m_Records;
};

/** Multiresolution region growing, after P. N. Happ and others, "A Parallel Image Segmentation Algorithm on GPUs".
 * Writes one label image for each scale.
 *
 * Every pixel starts as a segment, and neighbours share a face. Merging two costs f, the merged segment's heterogeneity
 * less that of both parts, where a heterogeneity is
 *
 *     (1 - shape) * sum of weight * n * deviation
 *       + shape * unit * n * (compactness * feature 1 + (1 - compactness) * feature 2).
 *
 * An f within 1e-12 of that heterogeneity is 0. A pair is open if f < scale^2. A segment's best neighbour is the open
 * one with the least f in single precision; ties go to the least hash of the two segments' first pixels. In each round
 * the pairs that the MergeRule picks merge, and any other segment joins its best neighbour if that has at least 32
 * times its area. Rounds go on until no pair is open. With a minimum size they then go on again, with a pair also open
 * if either segment is smaller.
 *
 * A pixel that is masked, is no-data, or has a band that is not finite gets label 0. The others get 1 .. N, in raster
 * order of their segments' first pixels. An image with at most two axes longer than 1 is 2D.
 * Throws, naming N, if the label type is too small. */
std::vector<SegmentTable>
GrowRegions(Context &                   context,
            const GrowingInput &        input,
            const Shape &               shape,
            const GrowingOptions &      options,
            const std::vector<Pixels> & labels);

/** Throws the error that GrowRegions would throw for these arguments, if any. */
void
CheckGrowing(const GrowingOptions & options, const Shape & shape, int64_t bands);
} // namespace cudaseg
