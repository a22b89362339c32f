// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/spans.h"

#include <vector>

namespace cudaseg::measure
{
/** The type and the number of an image's bands. */
struct BandTypes
{
  ElementType type; ///< One of PixelTypes.
  unsigned    bands;
};

/** An image's pixels, whose bands are next to each other. */
struct ImagePixels
{
  ConstPixels     values;
  const uint8_t * present = nullptr; ///< If not null, it is 0 for each pixel that is missing in all bands.
};

/** A box of labels and images, in a context's memory. */
struct PixelsToSum
{
  Window                   box;
  ConstPixels              labels;
  std::vector<ImagePixels> images;
  int64_t                  firstRow = 0; ///< The rows before it serve only as neighbours.
};

/** Lists the bands of all images. `words` says where the sums of each are in a record. */
inline std::vector<Band>
ListBands(const PixelsToSum & pixels, const std::vector<BandTypes> & types, const std::vector<int> & words)
{
  std::vector<Band> bands;
  for (size_t image = 0; image < types.size(); ++image)
  {
    const auto & [values, present] = pixels.images.at(image);
    const auto [type, count] = types[image];
    if (!(values.Type() == type))
    {
      throw Error(ErrorKind::InvalidInput, "a part of an image has another type than the whole");
    }
    values.Visit(PixelTypes{}, [](auto *) {});
    for (unsigned band = 0; band < count; ++band)
    {
      bands.push_back({ (values + band).Data(), present, count, type, words[bands.size()] });
    }
  }
  return bands;
}

inline Piece
PieceOf(const PixelsToSum & pixels, int directions, const std::vector<Band> & bands)
{
  return { pixels.labels.Data(), pixels.labels.Type().bytes,    pixels.box, pixels.firstRow, directions,
           bands.data(),         static_cast<int>(bands.size()) };
}
} // namespace cudaseg::measure
