// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

namespace cudaseg::app
{

/** A corner of the pixel grid. Pixel (i, j) lies between corners (i, j) and (i + 1, j + 1). */
struct Corner
{
  std::uint32_t x;
  std::uint32_t y;
};

/** The corners at which a closed outline turns or gets another neighbour, without the first one again. */
using Ring = std::vector<Corner>;

/** Traces the outlines of 4-connected labels, a row at a time, and holds only those that the last row touches.
 *
 * A label's first ring is its outside, which runs along its top row towards rising x; the others are its holes, and run
 * the other way round. No ring touches itself, so they make a valid polygon. */
class OutlineTracer
{
public:
  using Sink = std::function<void(std::uint32_t label, const std::vector<Ring> & rings)>;

  /** `sink` gets each label but 0 as soon as it is complete. */
  OutlineTracer(std::size_t width, Sink sink);

  void
  AddRow(const std::uint32_t * labels);

  /** Completes the labels of the last row. */
  void
  Finish();

  /** The corners of the labels that are not complete yet. */
  std::uint64_t
  HeldCorners() const
  {
    return 2 * m_HeldEdges;
  }

  /** A horizontal part of an outline. It runs towards rising x if the label is below it. One without length
   * marks a corner on a vertical part. */
  struct Edge
  {
    std::uint32_t from;
    std::uint32_t to;
    std::uint32_t y;
    bool isOnRightSide = false; ///< For one without length: the label is to its left, so the outline runs down.
  };

private:
  struct Outline
  {
    std::vector<Edge> edges;
    std::int64_t      openPixels = 0; /**< In the last row. */
  };

  /** Calls `visit(label, first, end)` for each run of a label in `row` that has one other label in `other`. */
  template <typename TVisit>
  void
  ForEachBorder(const std::uint32_t * row, const std::uint32_t * other, const TVisit & visit) const;

  /** Marks the corners at which a vertical border goes on, but the label beyond it changes. */
  void
  AddJunctions(const std::uint32_t * labels);

  Sink                                       m_Sink;
  std::vector<std::uint32_t>                 m_Above;
  std::uint32_t                              m_Y = 0;
  std::uint64_t                              m_HeldEdges = 0;
  std::unordered_map<std::uint32_t, Outline> m_Open;
};

} // namespace cudaseg::app
