// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/tracking/motion.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace cudaseg::ray_tracing
{
namespace
{
using Level = Thumbnail::Level;

// The tolerance of values is the largest of these shares of their range, of their mean deviation, and of the median
// difference between neighbouring cells. That of depth is a share of the depth.
constexpr float RangeShare = 0.1F;
constexpr float DeviationShare = 0.5F;
constexpr float NoiseShare = 3;
constexpr float DepthTolerance = 0.1F;

/** The most that the whole picture may gain from one frame to the next, in tolerances. */
constexpr float MostOffset = 3;

/** The largest motion that is searched, as a share of the picture's side. */
constexpr float FarthestShift = 0.4F;

// A cell costs its difference in tolerances, up to MostCost, or UnseenCost if the earlier frame does not show it. A
// step away from the expected shift costs StepCost for each cell, so that an even surface stays where it is expected.
constexpr float MostCost = 1;
constexpr float UnseenCost = 0.5F;
constexpr float StepCost = 0.004F;

// Two pictures are of one scene if enough of the cells that both show differ by at most AgreeingCost, or if their
// values are correlated. Any two have a corner that is alike, so those cells must also be a share of the emptier
// picture's.
constexpr float AgreeingCost = 0.4F;
constexpr float LeastAgreement = 0.55F;
constexpr float LeastCorrelation = 0.75F;
constexpr float LeastShared = 0.25F;

float
Median(std::vector<float> & values)
{
  const auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return values.empty() ? 0 : *middle;
}

float
CountValid(const Level & level)
{
  return static_cast<float>(std::count_if(level.cells.begin(), level.cells.end(), std::mem_fn(&Cell::isValid)));
}

Level
Halved(const Level & fine)
{
  Level coarse{ (fine.nx + 1) / 2, (fine.ny + 1) / 2, {} };
  coarse.cells.reserve(size_t{ 1 } * coarse.nx * coarse.ny);
  for (int32_t y = 0; y < fine.ny; y += 2)
  {
    for (int32_t x = 0; x < fine.nx; x += 2)
    {
      Look  sum{};
      float count = 0;
      for (const auto [dx, dy] : { Shift{ 0, 0 }, Shift{ 1, 0 }, Shift{ 0, 1 }, Shift{ 1, 1 } })
      {
        const Cell & cell = fine.cells[Min(y + dy, fine.ny - 1) * fine.nx + Min(x + dx, fine.nx - 1)];
        count += cell.isValid ? 1 : 0;
        for (int c = 0; c < Look::Channels; ++c)
        {
          sum[c] += cell.look[c]; // It is 0 in a cell that is not valid.
        }
      }
      for (float & channel : sum.channels)
      {
        channel /= Max(count, 1.0F);
      }
      coarse.cells.push_back({ sum, count > 0 });
    }
  }
  return coarse;
}

/** The median difference between neighbouring cells, from some of them. */
float
UsualStep(const Level & level, int channel)
{
  std::vector<float> steps;
  for (size_t i = 1; i < level.cells.size(); i += 1 + level.cells.size() / 700)
  {
    if (level.cells[i].isValid && level.cells[i - 1].isValid)
    {
      steps.push_back(std::abs(level.cells[i].look[channel] - level.cells[i - 1].look[channel]));
    }
  }
  return Median(steps);
}

struct Box
{
  int32_t left, top, right, bottom;
};

/** Compares one level of two thumbnails. */
class Matcher
{
public:
  Matcher(const Level & earlier, const Level & present, const Comparison & comparison)
    : m_Earlier(earlier)
    , m_Present(present)
    , m_Offset(comparison.offset)
  {
    for (int c = 0; c < Look::Channels; ++c)
    {
      m_Scale[c] = 1 / comparison.tolerance[c];
    }
  }

  /** The box of a tile, among `tiles` along each side. */
  Box
  BoxOf(int32_t across, int32_t down, int32_t tiles) const
  {
    const auto start = [tiles](int32_t tile, int32_t length) {
      return Motion::StartOf(tile * (Motion::TilesASide / tiles), length);
    };
    const int32_t nx = m_Present.nx;
    const int32_t ny = m_Present.ny;
    return { start(across, nx), start(down, ny), start(across + 1, nx), start(down + 1, ny) };
  }

  /** Calls `visit(earlier, present)` with the looks of each cell of a box that both frames show. */
  template <typename TVisit>
  void
  ForShared(const Box & box, const Shift & shift, const TVisit & visit) const
  {
    const int32_t nx = m_Present.nx;
    for (int32_t y = Max(box.top, -shift.y); y < Min(box.bottom, m_Present.ny - shift.y); ++y)
    {
      for (int32_t x = Max(box.left, -shift.x); x < Min(box.right, nx - shift.x); ++x)
      {
        const Cell & earlier = m_Earlier.cells[(y + shift.y) * nx + x + shift.x];
        const Cell & present = m_Present.cells[y * nx + x];
        if (earlier.isValid && present.isValid)
        {
          visit(earlier.look, present.look);
        }
      }
    }
  }

  float
  Difference(const Look & earlier, const Look & present) const
  {
    Look apart{};
    for (int c = 0; c < Look::Channels; ++c)
    {
      apart[c] = std::abs(present[c] - earlier[c] - m_Offset[c]) * m_Scale[c];
    }
    return Max(Max(apart[0], apart[1]), Max(apart[2], apart[3]));
  }

  /** The cheapest shift within `reach` of the expected one. */
  Shift
  Search(const Box & box, const Shift & expected, const Shift & reach) const
  {
    const float stepCost = StepCost * static_cast<float>((box.right - box.left) * (box.bottom - box.top));
    Shift       best = expected;
    float       least = Cost(box, expected);
    for (int32_t dy = -reach.y; dy <= reach.y; ++dy)
    {
      for (int32_t dx = -reach.x; dx <= reach.x; ++dx)
      {
        const Shift shift{ expected.x + dx, expected.y + dy };
        if (const float cost = Cost(box, shift) + stepCost * static_cast<float>(std::abs(dx) + std::abs(dy));
            cost < least)
        {
          least = cost;
          best = shift;
        }
      }
    }
    return best;
  }

private:
  /** It is counted from what the box would cost if none of it were seen. */
  float
  Cost(const Box & box, const Shift & shift) const
  {
    float cost = 0;
    ForShared(box, shift, [&](const Look & earlier, const Look & present) {
      cost += Min(Difference(earlier, present), MostCost) - UnseenCost;
    });
    return cost;
  }

  const Level & m_Earlier;
  const Level & m_Present;
  Look          m_Offset;
  Look          m_Scale{};
};

/** The median change of each channel, under a shift of the whole picture. */
Look
OffsetOf(const Matcher & matcher, const Shift & shift, const Look & tolerance)
{
  Look               offset{};
  std::vector<float> changes;
  for (int c = 0; c < Look::Channels; ++c)
  {
    changes.clear();
    matcher.ForShared(matcher.BoxOf(0, 0, 1), shift, [&](const Look & earlier, const Look & present) {
      changes.push_back(present[c] - earlier[c]);
    });
    offset[c] = Clamp(Median(changes), -MostOffset * tolerance[c], MostOffset * tolerance[c]);
  }
  return offset;
}

/** Judges whether two pictures show one scene, from the cells that a motion brings together. */
class Likeness
{
public:
  void
  Add(const Look & earlier, const Look & present, float difference)
  {
    m_Cells += 1;
    m_Agreeing += difference <= AgreeingCost ? 1 : 0;
    for (int c = 0; c < Look::ValueChannels; ++c)
    {
      const double a = earlier[c];
      const double b = present[c];
      m_Earlier[c] += a;
      m_Present[c] += b;
      m_EarlierSquares += a * a;
      m_PresentSquares += b * b;
      m_Products += a * b;
    }
  }

  /** Agreement is not upset by things that move over an even ground, and correlation is not by a change of contrast. */
  bool
  IsOneScene(float validCells) const
  {
    const auto centred = [this](double sum, const Sums & a, const Sums & b) {
      return sum - (a[0] * b[0] + a[1] * b[1] + a[2] * b[2]) / Max(m_Cells, 1.0);
    };
    const double spreads =
      centred(m_EarlierSquares, m_Earlier, m_Earlier) * centred(m_PresentSquares, m_Present, m_Present);
    const bool isCorrelated =
      spreads > 0 && centred(m_Products, m_Earlier, m_Present) > LeastCorrelation * std::sqrt(spreads);
    return m_Cells > LeastShared * validCells && (m_Agreeing > LeastAgreement * m_Cells || isCorrelated);
  }

private:
  using Sums = std::array<double, Look::ValueChannels>;

  double m_Cells = 0;
  double m_Agreeing = 0;
  Sums   m_Earlier{};
  Sums   m_Present{};
  double m_EarlierSquares = 0;
  double m_PresentSquares = 0;
  double m_Products = 0;
};

/** Align, with a first guess of the offset. */
std::optional<Alignment>
AlignFrom(Comparison comparison, const Lattice & lattice, const Thumbnail & earlier, const Thumbnail & present)
{
  // The whole picture is searched widely on the coarsest level.
  const Matcher coarse(earlier.levels[2], present.levels[2], comparison);
  const Box     all = coarse.BoxOf(0, 0, 1);
  const auto    farthest = [](int32_t side) { return static_cast<int32_t>(FarthestShift * static_cast<float>(side)); };
  const Shift   whole = coarse.Search(all, {}, { farthest(all.right), farthest(all.bottom) });
  comparison.offset = OffsetOf(coarse, whole, comparison.tolerance);

  // Then each block of 2 x 2 tiles is searched near that shift, and each tile near its block's.
  constexpr int32_t Tiles = Motion::TilesASide;
  const Matcher     middle(earlier.levels[1], present.levels[1], comparison);
  const Matcher     fine(earlier.levels[0], present.levels[0], comparison);
  Motion            motion{};
  Likeness          likeness;
  for (int32_t block = 0; block < Tiles * Tiles / 4; ++block)
  {
    const Shift at{ block % (Tiles / 2), block / (Tiles / 2) };
    const Shift ofBlock = middle.Search(middle.BoxOf(at.x, at.y, Tiles / 2), { 2 * whole.x, 2 * whole.y }, { 2, 2 });
    for (int32_t tile = 0; tile < 4; ++tile)
    {
      const int32_t across = 2 * at.x + tile % 2;
      const int32_t down = 2 * at.y + tile / 2;
      const Box     box = fine.BoxOf(across, down, Tiles);
      const Shift   shift = fine.Search(box, { 2 * ofBlock.x, 2 * ofBlock.y }, { 1, 1 });
      motion.shifts[down * Tiles + across] = { shift.x * lattice.cellSide, shift.y * lattice.cellSide };
      fine.ForShared(box, shift, [&](const Look & before, const Look & now) {
        likeness.Add(before, now, fine.Difference(before, now));
      });
    }
  }
  const float validCells = Min(CountValid(earlier.levels[0]), CountValid(present.levels[0]));
  return likeness.IsOneScene(validCells) ? std::optional(Alignment{ motion, comparison }) : std::nullopt;
}
} // namespace

Thumbnail::Thumbnail(const Lattice & lattice, std::vector<Cell> cells)
{
  levels[0] = { lattice.cellsX, lattice.cellsY, std::move(cells) };
  for (int level = 1; level < Levels; ++level)
  {
    levels[level] = Halved(levels[level - 1]);
  }

  // The finest level shows the noise, and the next is free enough of it to show the contrast.
  const std::vector<Cell> & smooth = levels[1].cells;
  const float               valid = CountValid(levels[1]);
  float                     ofValues = 0;
  for (int c = 0; c < Look::Channels; ++c)
  {
    for (const Cell & cell : smooth)
    {
      mean[c] += cell.look[c] / Max(valid, 1.0F);
    }
    float least = mean[c];
    float most = mean[c];
    float deviation = 0;
    for (const Cell & cell : smooth)
    {
      const float value = cell.isValid ? cell.look[c] : mean[c];
      least = Min(least, value);
      most = Max(most, value);
      deviation += std::abs(value - mean[c]) / Max(valid, 1.0F);
    }
    if (c < Look::ValueChannels && most > least)
    {
      ofValues = std::max(
        { ofValues, RangeShare * (most - least), DeviationShare * deviation, NoiseShare * UsualStep(levels[0], c) });
    }
  }
  // A perfectly even picture must still match itself after rounding.
  ofValues =
    std::max({ ofValues, 1e-4F * std::max({ std::abs(mean[0]), std::abs(mean[1]), std::abs(mean[2]) }), 1e-30F });
  tolerance = { { ofValues, ofValues, ofValues, DepthTolerance } };
}

std::optional<Alignment>
Align(const Lattice & lattice, const Thumbnail & earlier, const Thumbnail & present)
{
  Comparison comparison{ {}, {}, present.mean };
  for (int c = 0; c < Look::Channels; ++c)
  {
    comparison.tolerance[c] = Max(earlier.tolerance[c], present.tolerance[c]);
  }
  if (auto alignment = AlignFrom(comparison, lattice, earlier, present))
  {
    return alignment;
  }
  // The exposure may have changed so much that the search found nothing.
  for (int c = 0; c < Look::ValueChannels; ++c)
  {
    comparison.offset[c] = present.mean[c] - earlier.mean[c];
  }
  return AlignFrom(comparison, lattice, earlier, present);
}
} // namespace cudaseg::ray_tracing
