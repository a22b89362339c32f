// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/polygons/polygon.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/segmenter/image_source.h"

#include <functional>
#include <memory>

namespace cudaseg
{
/** Takes a label, and a polygon for each of its parts. A part is a set of pixels that are connected through their
 * edges.
 *
 * Outer rings run along their top row towards rising x, and holes run the other way round. No ring touches itself, and
 * neighbours have the same points along their shared border, so the polygons are valid and form a coverage. */
using OutlineSink = std::function<void(uint64_t label, const std::vector<Polygon> & parts)>;

/** Gives `sink` the outlines of each label but 0 in a 2D image, in the order in which their last rows end. The labels
 * are whole numbers of any type, and are read twice, in strips.
 *
 * Outlines follow the edges of the pixels. If it `smooths`, straight lines replace their steps, but every pixel's
 * centre stays in its own polygon.
 *
 *     TraceOutlines(ImageSource::Lend(labels, shape), true, [](uint64_t label, const std::vector<Polygon> & parts) {});
 */
void
TraceOutlines(const ImageSource & labels, bool smooths, const OutlineSink & sink);

/** The steps of TraceOutlines, for a caller that has the rows in turn. It holds only the unfinished outlines. */
class OutlineTracer
{
public:
  OutlineTracer(const Shape & shape, bool smooths, OutlineSink sink);
  ~OutlineTracer();
  OutlineTracer(const OutlineTracer &) = delete;
  OutlineTracer &
  operator=(const OutlineTracer &) = delete;

  /** The first pass, which notes where each label ends. Leave it out only if no label has several parts. The labels are
   * unsigned, and on the host. */
  void
  Survey(ConstPixels labels, int64_t rows);

  /** The second pass. The sink gets each label as soon as it is complete. */
  void
  Trace(ConstPixels labels, int64_t rows);

  /** The number of corners in the labels that are not complete yet. */
  uint64_t
  HeldCorners() const;

private:
  class Sweep;
  std::unique_ptr<Sweep> m_Sweep;
};
} // namespace cudaseg
