// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/executor.h"
#include "cudaseg/segmenter/image_source.h"

namespace cudaseg::watershed
{
/** The values of a mask of objects. Missing voxels are told from the background only if holes are filled. Those in a
 * hole then count as objects for the distance, so that they cut nothing up, and are cleared afterwards. */
enum MaskValue : uint8_t
{
  Background,
  Object,
  Missing
};

/** What shows whether an image is a mask. A voxel is set if it is present and not 0. */
struct MaskCounts
{
  uint64_t unset = 0;     ///< 1 if any voxel is not set.
  uint64_t pairs = 0;     ///< Of set voxels that are next to each other in a row.
  uint64_t differing = 0; ///< Such pairs with two values.
};

/** The connected components of what is no object in a slab. They are numbered from 1, and objects have 0. */
struct BackgroundParts
{
  std::vector<uint32_t> isOutside; ///< For each number, whether the component reaches the image's border.
  std::vector<uint32_t> faces;     ///< The numbers in the slab's first slice, and then those in its last.
};

/** The steps that make a relief, on one context's back end. Arrays are in its memory, and shapes are squeezed. */
class ReliefOperations
{
public:
  static std::unique_ptr<ReliefOperations>
  For(Context & context);

  virtual ~ReliefOperations() = default;

  /** Reverses the order of the values, and keeps their differences. The output may be the input. */
  virtual void
  Invert(ConstPixels values, void * inverted, int64_t count) = 0;

  /** For float or double. */
  virtual void
  Subtract(Pixels values, const void * others, int64_t count) = 0;

  /** Writes Object for each voxel that is set, and adds to the counts. `present` may be null. */
  virtual void
  MarkSet(ConstPixels values, const uint8_t * present, const Shape & shape, uint8_t * mask, MaskCounts & counts) = 0;

  /** Exchanges Object and Background if it `inverts`, and writes `missing` for what is not present. */
  virtual void
  FinishMask(uint8_t * mask, const uint8_t * present, int64_t count, bool inverts, MaskValue missing) = 0;

  /** `isAtEnd` says whether the first and the last slice lie on the image's border. */
  virtual BackgroundParts
  FindBackground(const uint8_t * mask, const Shape & shape, std::array<bool, 2> isAtEnd) = 0;

  /** Makes the components that are outside Background, and what is not missing in the others Object. */
  virtual void
  FillBackground(uint8_t * mask, const Shape & shape, const std::vector<uint32_t> & isOutside) = 0;

  /** Makes Missing voxels Background. */
  virtual void
  ClearMissing(uint8_t * mask, int64_t count) = 0;

  /** The first two passes of SignedDistanceToContour, for the slices `first` .. `end` - 1 of a mask. */
  virtual void
  MeasureWithinSlices(const uint8_t * mask,
                      const Shape &   shape,
                      int64_t         first,
                      int64_t         end,
                      const Vector3 & spacing,
                      float *         squares) = 0;

  /** Its last pass, in place, for some columns through all the slices. Every result is negated. */
  virtual void
  MeasureAcrossSlices(float * squares, int64_t columns, int64_t slices, double spacing) = 0;

  /** The greatest distance of an object's voxel in such a relief. */
  virtual double
  GreatestDistance(const float * relief, const uint8_t * mask, int64_t count) = 0;
};

std::unique_ptr<ReliefOperations>
MakeReliefOperations(Cpu cpu);
std::unique_ptr<ReliefOperations>
MakeReliefOperations(Gpu gpu);
} // namespace cudaseg::watershed
