// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "watershed/plateaus/plateaus.h"

namespace cudaseg::watershed
{
/** The CPU's search for fronts that are very wide, with face neighbours. It keeps the front and the flat voxels as
 * images of bits, and finds the next front for hundreds of voxels at a time. A voxel gets its step as soon as it joins
 * the front, and the codes and marks end as the lists of plateaus.h would leave them. */
class BitFronts
{
public:
  /** The most words that are advanced at a time. */
  static constexpr int64_t WordsInTask = 2048;

  /** Whether a front of this size is worth making the images for. */
  static bool
  IsWorthStarting(const Flow & flow, uint64_t size);

  /** Takes over the front at a distance, which it finds in the codes. */
  BitFronts(Context & context, const Flow & flow, uint64_t distance);

  uint64_t
  Distance() const
  {
    return m_Distance;
  }

  /** Whether the front has become so small that a list is quicker. */
  bool
  IsNarrow() const;

  /** Does for a seed at the present distance what InjectSeeds does. */
  void
  Inject(int64_t voxel, uint8_t delay);

  /** Notes the front in the log, and moves on to the next. */
  void
  Advance(const FaceLog & log);

  /** Hands the front back to the lists. */
  void
  List(const Fronts & fronts) const;

  /** Each row and each slice is followed by clear bits, and so is a slice at either end, so no neighbour needs a test.
   */
  struct Layout
  {
    explicit Layout(const Shape & shape);

    int64_t rowWords;
    int64_t sliceWords;
    int64_t words;
  };

private:
  /** Calls `visit(voxel)` for the front's voxels in some rows. */
  template <typename TVisit>
  void
  ForEachInFront(int64_t firstRow, int64_t endRow, const TVisit & visit) const;

  Context &        m_Context;
  Flow             m_Flow;
  Layout           m_Layout;
  Buffer<uint32_t> m_Flat;
  Buffer<uint32_t> m_Front;
  Buffer<uint32_t> m_Next;
  uint64_t         m_Distance;
  uint64_t         m_Size = 0;
};
} // namespace cudaseg::watershed
