// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/image.h"
#include "outputs/legend.h"

namespace cudaseg::app
{

/** An RGB picture of the outlines of the labels over the input. A volume is shown as its three central slices, side by
 * side. Voxels have their true aspect. Only those slices are kept, thinned to what the picture can show. */
class Preview
{
public:
  /** One of the input's `bands` is shown as grey, or three as red, green and blue. What has label 0 is shaded, unless
   * the labels `areObjects` on a ground. */
  Preview(const Image & header, std::vector<unsigned> bands, bool areObjects = false);

  double
  MemoryBytes() const;

  /** Each takes a slab that starts at layer `first`. The two may run at once. */
  void
  AddInput(std::size_t first, const Image & slab);
  void
  AddLabels(std::size_t first, const Image & slab);

  /** For a 2D image that is not decoded whole, in place of AddInput: every Step()th pixel of every Step()th row. */
  void
  SetThinnedInput(const Image & values);

  std::size_t
  Step() const
  {
    return m_Panels.front().step;
  }

  /** Writes the picture as PNG. Time spent waiting for the encoder is added to `waitedSeconds`. Given a
   * legend, it tints each region in its colour. */
  void
  Write(const OutputFile & file,
        std::uint64_t      memoryBytes,
        double &           waitedSeconds,
        const Legend *     legend = nullptr) const;

  struct Panel
  {
    unsigned    across;
    unsigned    down;
    std::size_t step;
    std::size_t columns;
    std::size_t rows;
    Image       labels; /**< uint32, which is enough to tell neighbours apart. */
    Image       values; /**< One band or three. */
  };

private:
  Geometry              m_Geometry;
  std::vector<unsigned> m_Bands;
  bool                  m_AreObjects;
  std::vector<Panel>    m_Panels;
};

} // namespace cudaseg::app
