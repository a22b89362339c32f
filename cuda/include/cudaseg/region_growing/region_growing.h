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
  /** Baatz and Schaepe's: the perimeter over sqrt(n), and over the bounding box's perimeter. */
  Perimeter,
  /** Happ and others': the fitted ellipse's long axis over the diameter of a disc of n, and the box's area over n. */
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
  std::vector<double> scales; ///< Rising. Each goes on from the segments of the one before.
  double              shape = 0.1;
  double              compactness = 0.5;
  std::vector<double> bandWeights = {}; ///< Empty: 1 for each band.
  ShapeFeatures       shapeFeatures = ShapeFeatures::Perimeter;
  MergeRule           rule = MergeRule::MutualBestFit;
  uint64_t            minimumSize = 0;

  /** A pixel that has this value in every band is left out. It is compared in the pixels' type. */
  std::optional<double> noData = std::nullopt;

  /** Fills the SegmentTables, and not only their counts. */
  bool measure = false;
};

/** Dense arrays of one shape, in a context's memory. All but the pixels may be null. */
struct GrowingInput
{
  ConstPixels      pixels; ///< A pixel's bands are next to each other.
  int64_t          bands = 1;
  const uint8_t *  mask = nullptr;
  const uint32_t * segments = nullptr; ///< Neighbours with one value other than 0 start in one segment.
  const uint32_t * zones = nullptr;    ///< Neighbours with different values are never in one segment.
};

/** The measures of one scale's segments, by label, in pixels. */
class SegmentTable
{
public:
  SegmentTable() = default;

  /** `records` are the engine's own, or empty. */
  SegmentTable(uint64_t count, const Shape & shape, int64_t bands, std::vector<double> records);

  uint64_t
  Count() const
  {
    return m_Count;
  }

  uint64_t
  Area(uint64_t label) const;

  /** The pixel edges, or in 3D the faces, to other segments, to what is left out, and to the outside. */
  uint64_t
  Perimeter(uint64_t label) const;

  /** The least and the greatest position, from 0. */
  std::array<Voxel, 2>
  Box(uint64_t label) const;

  double
  Mean(uint64_t label, int64_t band) const;

  /** Of the population. */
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
 *       + shape * n * (compactness * feature 1 + (1 - compactness) * feature 2).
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

/** Throws for whatever GrowRegions would refuse in these. */
void
CheckGrowing(const GrowingOptions & options, const Shape & shape, int64_t bands);
} // namespace cudaseg
