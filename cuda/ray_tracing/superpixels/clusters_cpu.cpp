// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/phases.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ray_tracing/superpixels/clusters_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The CPU's rounds of clustering, in vectors along the rows of a cell. A load may run past the end of a row, into the
// holes and the row that follow it. Those lanes are neither stored nor summed.
HWY_BEFORE_NAMESPACE();
namespace cudaseg::ray_tracing::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16>                      Floats;
constexpr hn::Rebind<int32_t, hn::CappedTag<float, 16>> Integers;
constexpr hn::Rebind<int16_t, hn::CappedTag<float, 16>> Shorts;
using FloatVector = hn::Vec<hn::CappedTag<float, 16>>;
using IntegerVector = hn::Vec<hn::Rebind<int32_t, hn::CappedTag<float, 16>>>;

HWY_INLINE IntegerVector
Widened(const int16_t * from)
{
  return hn::PromoteTo(Integers, hn::LoadU(Shorts, from));
}

HWY_INLINE FloatVector
SquaredDifference(FloatVector values, float other)
{
  const FloatVector difference = hn::Sub(values, hn::Set(Floats, other));
  return hn::Mul(difference, difference);
}

HWY_INLINE void
KeepNearer(FloatVector distances, uint32_t cluster, FloatVector & least, IntegerVector & best)
{
  const auto isNearer = hn::RebindMask(Integers, hn::Lt(distances, least));
  best = hn::IfThenElse(isNearer, hn::Set(Integers, static_cast<int32_t>(cluster)), best);
  least = hn::Min(distances, least);
}

/** Applies ChooseCentre to the sampled rows of a cell. */
class CellChooser
{
public:
  CellChooser(const Clusters & all, const Grid::Point & cell)
    : m_All(all)
    , m_Cell(cell)
    , m_Stiffness(all.stiffness[all.ClusterIn(cell)])
  {
    for (int32_t layer = all.z.Nearest(cell.z - 1); layer <= all.z.Nearest(cell.z + 1); ++layer, ++m_Layers)
    {
      m_Near[m_Layers].Find(all, cell, layer);
      for (int k = 0; k < Candidates::Count; ++k)
      {
        const float * traits = all.CentreOf(m_Near[m_Layers].clusters[k]) + Clusters::Coordinates;
        for (int trait = 0; trait < all.traitCount; ++trait)
        {
          m_Traits[m_Layers][trait][k] = traits[trait];
        }
      }
    }
  }

  void
  Run(const RowSample & sample) const
  {
    const Picture &   picture = m_All.picture;
    const Grid::Point begin{ m_All.x.Start(m_Cell.x), m_All.y.Start(m_Cell.y), m_All.z.Start(m_Cell.z) };
    const Grid::Point end{ m_All.x.Start(m_Cell.x + 1), m_All.y.Start(m_Cell.y + 1), m_All.z.Start(m_Cell.z + 1) };
    const auto        lanes = static_cast<int32_t>(hn::Lanes(Floats));
    for (int32_t z = begin.z; z < end.z; ++z)
    {
      for (int32_t y = sample.First(begin.y, z); y < end.y; y += sample.stride)
      {
        for (int32_t x = begin.x; x < end.x; x += lanes)
        {
          const int32_t       at = picture.grid.At(x, y, z);
          const auto          isHole = hn::Eq(Widened(picture.features + at), hn::Set(Integers, MissingFeature));
          const IntegerVector best = Choose(at, { x - begin.x, y - begin.y, z - begin.z });
          const IntegerVector owners = hn::IfThenElse(isHole, hn::Set(Integers, static_cast<int32_t>(Hole)), best);
          auto *              to = reinterpret_cast<int32_t *>(picture.owners + at);
          // A whole vector may reach into the next cell of this row, which the same thread writes afterwards.
          x + lanes <= picture.grid.nx ? hn::StoreU(owners, Integers, to)
                                       : hn::StoreN(owners, Integers, to, picture.grid.nx - x);
        }
      }
    }
  }

private:
  HWY_INLINE FloatVector
  InSpace(FloatVector columns, float centre, float fromRow) const
  {
    return hn::Mul(hn::Set(Floats, m_Stiffness), hn::Add(SquaredDifference(columns, centre), hn::Set(Floats, fromRow)));
  }

  HWY_INLINE IntegerVector
  Choose(int32_t at, const Grid::Point & within) const
  {
    float values[MostTraits][hn::MaxLanes(Floats)];
    for (int trait = 0; trait < m_All.traitCount; ++trait)
    {
      const FloatVector counts = hn::ConvertTo(Floats, Widened(m_All.Trait(trait) + at));
      hn::StoreU(hn::Mul(counts, hn::Set(Floats, m_All.WeightOf(trait))), Floats, values[trait]);
    }
    const FloatVector columns = hn::Iota(Floats, static_cast<float>(within.x));
    FloatVector       least = hn::Set(Floats, Squared(Clusters::Nowhere));
    IntegerVector     best = hn::Zero(Integers);
    for (int layer = 0; layer < m_Layers; ++layer)
    {
      const Candidates & near = m_Near[layer];
      float              fromRow[Candidates::Count];
      for (int k = 0; k < Candidates::Count; ++k)
      {
        fromRow[k] = near.SquaredDistanceFromRow(k, within.y, within.z);
      }
      // Three candidates share each load. They have a variable each, since some processors allow no array of vectors.
      CUDASEG_UNROLLED
      for (int k = 0; k < Candidates::Count; k += 3)
      {
        FloatVector left = InSpace(columns, near.x[k], fromRow[k]);
        FloatVector middle = InSpace(columns, near.x[k + 1], fromRow[k + 1]);
        FloatVector right = InSpace(columns, near.x[k + 2], fromRow[k + 2]);
        for (int trait = 0; trait < m_All.traitCount; ++trait)
        {
          const FloatVector own = hn::LoadU(Floats, values[trait]);
          left = hn::Add(left, SquaredDifference(own, m_Traits[layer][trait][k]));
          middle = hn::Add(middle, SquaredDifference(own, m_Traits[layer][trait][k + 1]));
          right = hn::Add(right, SquaredDifference(own, m_Traits[layer][trait][k + 2]));
        }
        KeepNearer(left, near.clusters[k], least, best);
        KeepNearer(middle, near.clusters[k + 1], least, best);
        KeepNearer(right, near.clusters[k + 2], least, best);
      }
    }
    return best;
  }

  const Clusters & m_All;
  Grid::Point      m_Cell;
  float            m_Stiffness;
  int              m_Layers = 0;
  Candidates       m_Near[3];
  float            m_Traits[3][MostTraits][Candidates::Count];
};

HWY_FLATTEN void
ChooseInRowOfCells(const Clusters all, const RowSample sample, int32_t row)
{
  for (int32_t column = 0; column < all.x.cells; ++column)
  {
    CellChooser(all, { column, row % all.y.cells, row / all.y.cells }).Run(sample);
  }
}

HWY_INLINE int64_t
SumOfLanes(IntegerVector sums)
{
  int32_t lanes[hn::MaxLanes(Integers)];
  hn::StoreU(sums, Integers, lanes);
  int64_t total = 0;
  for (size_t lane = 0; lane < hn::Lanes(Integers); ++lane)
  {
    total += lanes[lane];
  }
  return total;
}

/** The sums over a cluster's members. */
struct MemberSums
{
  /** So many rows of a box of cells cannot overflow a lane, even if there is only one. */
  static constexpr int32_t MostRows = 64;

  /** The traits are summed in groups, whose sums fit in registers. */
  static constexpr int Group = 3;

  int64_t count = 0;
  int64_t parts[Clusters::Coordinates + MostTraits + Group] = {};

  /** Adds the sampled rows from `top` to `bottom` of slice z, for a group of traits. The first group also adds the
   * count and the coordinates. */
  HWY_INLINE void
  AddRows(const Clusters & all,
          const Members &  members,
          int32_t          stride,
          int32_t          top,
          int32_t          bottom,
          int32_t          z,
          int              first)
  {
    const auto *        owners = reinterpret_cast<const int32_t *>(all.picture.owners);
    const IntegerVector owner = hn::Set(Integers, static_cast<int32_t>(members.owner));
    const IntegerVector width = hn::Set(Integers, members.end.x - members.corner.x);
    IntegerVector       negatedCounts = hn::Zero(Integers);
    IntegerVector       sumsX = negatedCounts;
    IntegerVector       sumsY = negatedCounts;
    IntegerVector       sumsA = negatedCounts;
    IntegerVector       sumsB = negatedCounts;
    IntegerVector       sumsC = negatedCounts;
    const int16_t *     traitA = all.Trait(first);
    const int16_t *     traitB = all.Trait(Min(first + 1, all.traitCount - 1));
    const int16_t *     traitC = all.Trait(Min(first + 2, all.traitCount - 1));
    for (int32_t x = members.begin.x; x < members.end.x; x += static_cast<int32_t>(hn::Lanes(Integers)))
    {
      const IntegerVector columns = hn::Iota(Integers, x - members.corner.x);
      const auto          isInside = hn::Lt(columns, width);
      for (int32_t y = top; y < bottom; y += stride)
      {
        const int32_t       at = all.picture.grid.At(x, y, z);
        const auto          isMember = hn::And(isInside, hn::Eq(hn::LoadU(Integers, owners + at), owner));
        const IntegerVector bits = hn::IfThenElse(isMember, hn::Set(Integers, -1), hn::Zero(Integers));
        negatedCounts = hn::Add(negatedCounts, bits);
        sumsX = hn::Add(sumsX, hn::And(bits, columns));
        sumsY = hn::Add(sumsY, hn::And(bits, hn::Set(Integers, y - members.corner.y)));
        sumsA = hn::Add(sumsA, hn::And(bits, Widened(traitA + at)));
        sumsB = hn::Add(sumsB, hn::And(bits, Widened(traitB + at)));
        sumsC = hn::Add(sumsC, hn::And(bits, Widened(traitC + at)));
      }
    }
    parts[Clusters::Coordinates + first] += SumOfLanes(sumsA);
    parts[Clusters::Coordinates + first + 1] += SumOfLanes(sumsB);
    parts[Clusters::Coordinates + first + 2] += SumOfLanes(sumsC);
    if (first == 0)
    {
      const int64_t added = -SumOfLanes(negatedCounts);
      count += added;
      parts[0] += SumOfLanes(sumsX);
      parts[1] += SumOfLanes(sumsY);
      parts[2] += added * (z - members.corner.z);
    }
  }
};

HWY_FLATTEN void
MoveSomeCentres(const Clusters all, const RowSample sample, bool haveChosen, int32_t begin, int32_t end)
{
  for (int32_t cluster = begin; cluster < end; ++cluster)
  {
    const Members members = all.MembersOf(cluster, haveChosen);
    const int32_t height = MemberSums::MostRows * sample.stride;
    MemberSums    sums;
    for (int32_t z = members.begin.z; z < members.end.z; ++z)
    {
      for (int32_t top = sample.First(members.begin.y, z); top < members.end.y; top += height)
      {
        for (int first = 0; first < all.traitCount; first += MemberSums::Group)
        {
          sums.AddRows(all, members, sample.stride, top, Min(top + height, members.end.y), z, first);
        }
      }
    }
    if (sums.count == 0)
    {
      all.Restart(cluster, members, haveChosen);
      continue;
    }
    for (int part = 0; part < Clusters::Coordinates + all.traitCount; ++part)
    {
      all.CentreOf(cluster)[part] = all.MeanOf(part, sums.parts[part], sums.count);
    }
  }
}
} // namespace cudaseg::ray_tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::ray_tracing
{
HWY_EXPORT(ChooseInRowOfCells);
HWY_EXPORT(MoveSomeCentres);

namespace
{
/** The clusters whose cells have enough sampled pixels to be worth a task. */
int64_t
ClustersPerTask(const Clusters & all, const RowSample & sample)
{
  return DivideUp(int64_t{ 1 << 13 } * sample.stride, all.picture.grid.CellArea());
}
} // namespace

void
ChooseCentres(Cpu cpu, const Clusters & all, const RowSample & sample)
{
  const int64_t grain = DivideUp(ClustersPerTask(all, sample), all.x.cells);
  ParallelRanges(cpu.context, int64_t{ all.y.cells } * all.z.cells, grain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row)
    {
      HWY_DYNAMIC_DISPATCH(ChooseInRowOfCells)(all, sample, static_cast<int32_t>(row));
    }
  });
}

void
MoveCentres(Cpu cpu, const Clusters & all, const RowSample & sample, bool haveChosen)
{
  ParallelRanges(cpu.context, all.Count(), ClustersPerTask(all, sample), [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(MoveSomeCentres)
    (all, sample, haveChosen, static_cast<int32_t>(begin), static_cast<int32_t>(end));
  });
}
} // namespace cudaseg::ray_tracing
#endif
