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
  /** Calls `body(task, window)` for each task. No two calls use one window at once. */
  template <typename TBody>
  void
  ForEachInWindow(int32_t tasks, const TBody & body) const;

  /** Makes the picture of a small frame in a window. */
  Picture
  Draw(int32_t window, const RayFrame & part, int32_t nx, int32_t ny) const;

  /** Returns the net with the picture of one strip, in which that strip's rays have made their claims. */
  Net
  TraceStrip(const Net & net, int32_t strip, int32_t window) const;

  Context &        m_Context;
  Workspace &      m_Workspace;
  const RayFrame & m_Frame;
  Scaling          m_Scaling;
  Picture          m_Picture;   ///< It has the whole frame's grid, and the arrays that the windows share out.
  int32_t          m_Rows;      ///< The rows of a strip.
  int32_t          m_Positions; ///< The size of a window.
  int32_t          m_Windows;
};
} // namespace cudaseg::ray_tracing
