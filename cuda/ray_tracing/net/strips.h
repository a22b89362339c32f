// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/net/seeds.h"

/** A sparse net needs the picture only while its rays are traced. So a CPU makes a large frame's picture a strip of
 * rows at a time, in a window that stays in the cache, and keeps the owners in the memory of the labels. A new process
 * then touches about a third of the memory. */
namespace cudaseg::ray_tracing
{
class Strips
{
public:
  /** Whether strips can make the sparse net of a frame, and save time. */
  static bool
  Suit(const RayFrame & frame, const Grid & grid, Pixels labels);

  /** `layout` is that of the whole frame, and needs no arrays. */
  Strips(Cpu cpu, Workspace & workspace, const RayFrame & frame, const Picture & layout, const Scaling & scaling);

  /** Writes what ProbeFlux would find in the whole picture. It makes the picture only around the probes. */
  void
  Probe(double * probes) const;

  /** Places the seeds and traces their rays. Afterwards the net's picture has only owners, which lie in `labels`, on a
   * grid without guards. */
  void
  Trace(Net & net, Pixels labels) const;

private:
  /** A thread's part of the arrays. */
  struct Window
  {
    Picture picture;
    int32_t top = 0;    ///< The first row of the frame that it holds.
    int32_t bottom = 0; ///< The row after the last.
  };

  /** Calls `body(task, window)` for each task, with an empty window of the given layout at first. As far as it can, it
   * gives a window one task after the other. */
  template <typename TBody>
  void
  ForEachInWindow(int32_t tasks, const Grid & layout, const TBody & body) const;

  /** Moves a window to other rows of the frame, and makes the part of their picture that it does not have. */
  void
  Slide(Window & window, int32_t top, int32_t bottom) const;

  /** Returns the picture of one strip, on the frame's grid, in which that strip's rays have made their claims. */
  Picture
  TraceStrip(const Net & net, int32_t strip, Window & window) const;

  Context &        m_Context;
  Workspace &      m_Workspace;
  const RayFrame & m_Frame;
  Scaling          m_Scaling;
  Picture          m_Picture;   ///< It has the whole frame's grid, and the arrays that the windows share out.
  int32_t          m_Rows;      ///< The rows of a strip.
  Grid             m_Layout;    ///< That of a window on a strip.
  int32_t          m_Positions; ///< The room for a window.
  int32_t          m_Windows;
};
} // namespace cudaseg::ray_tracing
