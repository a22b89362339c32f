// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/backends.h"
#include "support/tissue.h"

namespace cudaseg::test
{
using Labels = std::vector<uint32_t>;

inline NucleusOptions
At(double pixelSize, Stain stain = Stain::HE)
{
  return { stain, NucleusEnergy::Combined, { pixelSize, pixelSize } };
}

/** A picture in a context's memory. */
template <typename T>
struct Search
{
  Search(const ContextOptions & where, const Tissue<T> & tissue)
    : context(where)
    , pixels(context, tissue.pixels)
    , mask(context, tissue.mask)
    , probability(context, tissue.probability)
    , source(SourceOver(context,
                        { tissue.width, tissue.height },
                        tissue.bands,
                        pixels.Data(),
                        tissue.mask.empty() ? nullptr : mask.Data(),
                        tissue.probability.empty() ? nullptr : probability.Data()))
  {}

  /** Returns the labels. */
  Labels
  Run(const NucleusOptions & options, const NucleusStorage & storage = {})
  {
    nuclei = FindNuclei(context, source, options, storage);
    return Painted(source.Whole());
  }

  template <typename TLabel = uint32_t>
  std::vector<TLabel>
  Painted(const Box & box)
  {
    const Buffer<TLabel> labels(context, box.Count());
    nuclei.Paint(context, source, box, labels.Data());
    return ToVector(context, labels);
  }

  std::vector<Nucleus>
  All() const
  {
    return nuclei.Read(1, nuclei.Count());
  }

  /** Every number that describes them. */
  std::vector<double>
  Numbers() const
  {
    std::vector<double> numbers;
    for (const Nucleus & n : All())
    {
      numbers.insert(numbers.end(),
                     { n.centre[0],
                       n.centre[1],
                       n.majorRadius,
                       n.minorRadius,
                       n.angle,
                       n.area,
                       n.score,
                       n.stain,
                       n.isCut ? 1.0 : 0.0 });
      for (const auto & corner : n.outline)
      {
        numbers.insert(numbers.end(), corner.begin(), corner.end());
      }
    }
    return numbers;
  }

  Context         context;
  Buffer<T>       pixels;
  Buffer<uint8_t> mask;
  Buffer<float>   probability;
  NucleusSource   source;
  Nuclei          nuclei;
};

/** Nuclei that touch and overlap, in noise, and that the image's edge cuts. */
inline Tissue<>
Crowd(int64_t width, int64_t height, unsigned seed)
{
  return { width, height, Scattered(width + 6, height + 6, 13, 6.5, 3, seed), 30 };
}
} // namespace cudaseg::test
