// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/features/picture.h"

/** Superpixels start as clusters of pixels that are near each other and alike. Each cell of a grid has one cluster,
 * whose centre is the mean position and the mean traits of its pixels. A pixel's traits are its smoothed features and,
 * with depth, the direction and the distance of its surface. In each round, pixels choose the nearest centre among the
 * cells around them, and then the centres move. */
namespace cudaseg::ray_tracing
{
/** Depth gives the x and y of the surface's normal, and the logarithm of the inverse depth. */
inline constexpr int DepthTraits = 3;
inline constexpr int MostTraits = MostBands + DepthTraits;

/** The cells along one axis. The last takes what is left over, so it is from a half to one and a half spacings long. */
struct CellAxis
{
  int32_t pixels;
  int32_t spacing;
  int32_t cells;

  static CellAxis
  Of(int32_t pixels, int32_t spacing)
  {
    return { pixels, spacing, Max((pixels + spacing / 2) / spacing, 1) };
  }

  CUDASEG_HD int32_t
  Nearest(int32_t cell) const
  {
    return Clamp(cell, 0, cells - 1);
  }
  CUDASEG_HD int32_t
  CellOf(int32_t pixel) const
  {
    return Min(pixel / spacing, cells - 1);
  }
  /** The first pixel of a cell. For a cell outside the image it is the nearer end of the axis. */
  CUDASEG_HD int32_t
  Start(int32_t cell) const
  {
    return cell < cells ? Max(cell, 0) * spacing : pixels;
  }
};

/** The rows that a round looks at, which are every `stride`-th. They shift by one from slice to slice. */
struct RowSample
{
  int32_t stride = 1;
  int32_t offset = 0;

  /** The first of them in slice z that is not before row y. */
  CUDASEG_HD int32_t
  First(int32_t y, int32_t z) const
  {
    return y + (stride - 1) - (y + z + stride - 1 - offset) % stride;
  }
};

/** The pixels that a centre is the mean of: those of the sampled rows in a box that have a certain owner. */
struct Members
{
  Grid::Point corner; ///< The first pixel of the cluster's own cell.
  Grid::Point begin;
  Grid::Point end;
  uint32_t    owner;
};

struct Clusters
{
  /** A centre has three coordinates, counted from the corner of its cell, and then its weighted traits. */
  static constexpr int Coordinates = 3;

  /** The x of a centre whose cell has no valid pixel. No pixel chooses it, since its own cell's centre is nearer. */
  static constexpr float Nowhere = 1e15F;

  /** The weights turn a difference in a trait into a distance in pixels. */
  struct Weights
  {
    float firstValue;
    float otherValues;
    float normal;
    float depth;
  };

  Picture   picture; ///< Each valid pixel's owner is its cluster, once it has chosen one.
  CellAxis  x, y, z;
  int       traitCount;
  Weights   weights;
  int16_t * traits; ///< One image after another, like the features.
  float *   centres;
  float *   stiffness; ///< For each cell, the factor on the squared distances in space from its pixels.

  static Clusters
  On(const Picture & picture, bool hasDepth)
  {
    const Grid & grid = picture.grid;
    return { picture,
             CellAxis::Of(grid.nx, grid.spacing),
             CellAxis::Of(grid.ny, grid.spacing),
             CellAxis::Of(grid.nz, grid.spacing),
             picture.valueChannels + (hasDepth ? DepthTraits : 0),
             {},
             nullptr,
             nullptr,
             nullptr };
  }

  CUDASEG_HD int32_t
  Count() const
  {
    return x.cells * y.cells * z.cells;
  }
  CUDASEG_HD int32_t
  ClusterIn(const Grid::Point & cell) const
  {
    return (cell.z * y.cells + cell.y) * x.cells + cell.x;
  }
  CUDASEG_HD int16_t *
  Trait(int trait) const
  {
    return traits + int64_t{ trait } * picture.grid.size;
  }
  CUDASEG_HD float *
  CentreOf(uint32_t cluster) const
  {
    return centres + int64_t{ cluster } * (Coordinates + traitCount);
  }
  CUDASEG_HD float
  WeightOf(int trait) const
  {
    if (trait < picture.valueChannels)
    {
      return trait == 0 ? weights.firstValue : weights.otherValues;
    }
    return trait + 1 < traitCount ? weights.normal : weights.depth;
  }

  /** Before any pixel has chosen, a cluster's members are the valid pixels of its cell. */
  CUDASEG_HD Members
  MembersOf(int32_t cluster, bool haveChosen) const
  {
    const Grid::Point cell{ cluster % x.cells, cluster / x.cells % y.cells, cluster / x.cells / y.cells };
    const auto        start = [&](int32_t step) {
      return Grid::Point{ x.Start(cell.x + step), y.Start(cell.y + step), z.Start(cell.z + step) };
    };
    const int32_t reach = haveChosen ? 1 : 0;
    return { start(0), start(-reach), start(1 + reach), haveChosen ? static_cast<uint32_t>(cluster) : Unvisited };
  }

  /** Returns a part of a centre from the sum over its `count` members. */
  CUDASEG_HD float
  MeanOf(int part, int64_t sum, int64_t count) const
  {
    const float mean = static_cast<float>(sum) / static_cast<float>(count);
    return part < Coordinates ? mean : mean * WeightOf(part - Coordinates);
  }

  /** Handles a centre with no members. If its cell has no valid pixel, it is put out of reach. Otherwise it is usually
   * a mixture of the two sides of an edge that fits neither, so it starts again from the traits of the pixel under it.
   */
  CUDASEG_HD void
  Restart(int32_t cluster, const Members & members, bool haveChosen) const
  {
    float * centre = CentreOf(cluster);
    for (int part = 0; !haveChosen && part < Coordinates + traitCount; ++part)
    {
      centre[part] = part == 0 ? float{ Nowhere } : 0;
    }
    if (centre[0] == Nowhere)
    {
      return;
    }
    const int32_t at = picture.grid.At(members.corner.x + static_cast<int32_t>(centre[0]),
                                       members.corner.y + static_cast<int32_t>(centre[1]),
                                       members.corner.z + static_cast<int32_t>(centre[2]));
    for (int trait = 0; picture.owners[at] != Hole && trait < traitCount; ++trait)
    {
      centre[Coordinates + trait] = static_cast<float>(Trait(trait)[at]) * WeightOf(trait);
    }
  }
};

/** The nine clusters around a cell, in one layer of cells. At the image's border some of them are repeated. */
struct Candidates
{
  static constexpr int Count = 9;

  uint32_t clusters[Count];
  float    x[Count], y[Count], z[Count]; ///< Their centres, counted from the corner of the cell.

  CUDASEG_HD void
  Find(const Clusters & all, const Grid::Point & cell, int32_t layer)
  {
    const int32_t spacing = all.x.spacing;
    CUDASEG_UNROLLED
    for (int k = 0; k < Count; ++k)
    {
      const int32_t column = all.x.Nearest(cell.x + k % 3 - 1);
      const int32_t row = all.y.Nearest(cell.y + k / 3 - 1);
      clusters[k] = static_cast<uint32_t>(all.ClusterIn({ column, row, layer }));
      const float * centre = all.CentreOf(clusters[k]);
      x[k] = centre[0] + static_cast<float>((column - cell.x) * spacing);
      y[k] = centre[1] + static_cast<float>((row - cell.y) * spacing);
      z[k] = centre[2] + static_cast<float>((layer - cell.z) * spacing);
    }
  }

  /** The part of the squared distance that is the same along a row of the cell. */
  CUDASEG_HD float
  SquaredDistanceFromRow(int k, int32_t row, int32_t slice) const
  {
    return Squared(static_cast<float>(row) - y[k]) + Squared(static_cast<float>(slice) - z[k]);
  }
};

/** Makes the nearest centre the owner of each sampled pixel in one column of a cell, whose pixels share their
 * candidates. The second index counts through the rows of cells in all slices. The lower cluster wins a tie.
 * clusters_cpu.cpp does the same sums in the same order, in vectors. */
struct ChooseCentre
{
  Clusters  all;
  RowSample sample;

  /** Lowers `least` to the distance of any nearer candidate from a pixel, and makes that candidate `best`. */
  CUDASEG_HD void
  Compare(const Candidates &  near,
          float               stiffness,
          int32_t             at,
          const Grid::Point & within,
          float &             least,
          uint32_t &          best) const
  {
    float distances[Candidates::Count];
    CUDASEG_UNROLLED
    for (int k = 0; k < Candidates::Count; ++k)
    {
      distances[k] = stiffness * (Squared(static_cast<float>(within.x) - near.x[k]) +
                                  near.SquaredDistanceFromRow(k, within.y, within.z));
    }
    for (int trait = 0; trait < all.traitCount; ++trait)
    {
      const float value = static_cast<float>(all.Trait(trait)[at]) * all.WeightOf(trait);
      CUDASEG_UNROLLED
      for (int k = 0; k < Candidates::Count; ++k)
      {
        distances[k] += Squared(value - all.CentreOf(near.clusters[k])[Clusters::Coordinates + trait]);
      }
    }
    CUDASEG_UNROLLED
    for (int k = 0; k < Candidates::Count; ++k)
    {
      best = distances[k] < least ? near.clusters[k] : best;
      least = Min(distances[k], least);
    }
  }

  CUDASEG_HD void
  operator()(int32_t x, int32_t rowOfCells) const
  {
    const Picture &   picture = all.picture;
    const int32_t     z = rowOfCells / all.y.cells;
    const Grid::Point cell{ all.x.CellOf(x), rowOfCells - z * all.y.cells, all.z.CellOf(z) };
    const Grid::Point corner{ all.x.Start(cell.x), all.y.Start(cell.y), all.z.Start(cell.z) };
    const float       stiffness = all.stiffness[all.ClusterIn(cell)];
    const int32_t     firstLayer = all.z.Nearest(cell.z - 1);
    const int32_t     lastLayer = all.z.Nearest(cell.z + 1);
    Candidates        near;
    near.Find(all, cell, firstLayer);
    for (int32_t y = sample.First(corner.y, z); y < all.y.Start(cell.y + 1); y += sample.stride)
    {
      const int32_t at = picture.grid.At(x, y, z);
      if (picture.owners[at] == Hole)
      {
        continue;
      }
      float    least = Squared(Clusters::Nowhere);
      uint32_t best = 0;
      for (int32_t layer = firstLayer; layer <= lastLayer; ++layer)
      {
        if (firstLayer != lastLayer)
        {
          near.Find(all, cell, layer);
        }
        Compare(near, stiffness, at, { x - corner.x, y - corner.y, z - corner.z }, least, best);
      }
      picture.owners[at] = best;
    }
  }
};
} // namespace cudaseg::ray_tracing
