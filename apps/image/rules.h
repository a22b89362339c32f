// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

#include "cudaseg/segmenter/input_rules.h"

// The engine's input rules, applied to the slabs of a file.
namespace cudaseg::app
{
ElementType
ElementTypeOf(SampleType type);

SampleType
SampleTypeOf(ElementType type);

/** A source with this header, which cannot be read yet. `name` is what messages call it. */
ImageSource
SourceFor(const Image & header, const std::string & name);

/** Consecutive layers of an image. */
struct Piece
{
  std::size_t          first = 0;
  std::size_t          count = 0;
  Image                values;
  std::optional<Image> present;       /**< Nothing if all voxels are present, or if none is. */
  bool                 isGap = false; /**< None is present, and `values` is one layer that stands for each. */
};

/** Converts the slab that starts at layer `first`, on the caller's thread. */
Piece
ApplyRules(const InputRules & rules, std::size_t first, const Image & stored);

/** Fills the missing voxels of an image that can only be read from start to end. The engine fills each layer. A layer
 * in which nothing is present is a copy of the nearest other, and so must wait for the next that has something. */
class MissingVoxelFiller
{
public:
  explicit MissingVoxelFiller(std::size_t layerCount)
    : m_LayerCount(layerCount)
  {}

  /** Takes the next piece, whose values it overwrites, and returns the layers that are now settled. Layer 0 starts
   * afresh. */
  std::vector<Piece>
  Fill(const Piece & piece);

private:
  void
  CloseGap(std::size_t end, const Image & after, std::vector<Piece> & pieces);

  std::size_t m_LayerCount;
  std::size_t m_Settled = 0;
  Image       m_LastLayer;
};
} // namespace cudaseg::app
