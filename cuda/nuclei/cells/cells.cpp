// SPDX-License-Identifier: Apache-2.0

#include "nuclei/cells/cells.h"

#include "nuclei/cells/growth.h"
#include "nuclei/painting/painting.h"
#include "primitives/label_range.h"

namespace cudaseg::nuclei
{
Expansion::Expansion(double distance, const std::array<double, 2> & pixelSize)
{
  // A step along the finer axis costs this much, so square pixels are exact, and twice the limit still fits in 32 bits.
  constexpr double StepCost = 4096;
  static_assert(2 * (StepCost * Farthest * Farthest + 1) < UINT32_MAX);
  const std::array<double, 2> size = pixelSize[0] > 0 ? pixelSize : std::array<double, 2>{ 1, 1 };
  const auto                  costOf = [finer = std::min(size[0], size[1])](double length) {
    return std::round(StepCost * (length / finer) * (length / finer));
  };
  limit = static_cast<uint32_t>(costOf(distance));
  for (const int axis : { 0, 1 })
  {
    for (int steps = 0; costOf(steps * size[axis]) <= limit; ++steps)
    {
      costs[axis].push_back(static_cast<uint32_t>(costOf(steps * size[axis])));
    }
  }
}

uint64_t
Expansion::WorkBytes(const Box & image) const
{
  const Box piece = Box{ 0, 0, CellPiece, CellPiece }.Within(image);
  const Box around = Box{ 0, 0, Around(piece).width, Around(piece).height }.Within(image);
  return around.Count() * sizeof(uint32_t) + around.width * piece.height * sizeof(uint64_t) + piece.Count();
}

RecordsOfRows::RecordsOfRows(const Store & store, const Expansion & expansion, int64_t top, int64_t bottom)
{
  const auto [first, end] = store.Around(top - expansion.Reach(1), bottom + expansion.Reach(1));
  records = store.Read(first, end - first);
  firstLabel = first + 1;
}

bool
AnyNucleusIn(const Box & box, const Grid & grid, const std::vector<Record> & records)
{
  const int64_t left = grid.x.StepsAt(box.x) - int64_t{ Reach } * Steps;
  const int64_t right = grid.x.StepsAt(box.Right()) + int64_t{ Reach } * Steps;
  return std::any_of(records.begin(), records.end(), [&](const Record & record) {
    return record.x >= left && record.x <= right && PolygonOf(record, grid).box.Within(box).Count() > 0;
  });
}

void
Grow(Cpu cpu, const Growth & growth, const std::optional<Reading> & maybeAbsent)
{
  GrowOn(cpu, growth, maybeAbsent);
}

void
PaintCells(Context &                   context,
           const NucleusSource &       source,
           const Grid &                grid,
           const Expansion &           expansion,
           const Box &                 box,
           const std::vector<Record> & records,
           uint64_t                    firstLabel,
           Pixels                      labels)
{
  context.Fill(labels.Data(), 0, box.Count() * labels.Type().bytes);
  const Buffer<uint32_t> costsX(context, expansion.costs[0]);
  const Buffer<uint32_t> costsY(context, expansion.costs[1]);
  for (int64_t y = box.y; y < box.Bottom(); y += CellPiece)
  {
    for (int64_t x = box.x; x < box.Right(); x += CellPiece)
    {
      const Box piece = Box{ x, y, CellPiece, CellPiece }.Within(box);
      const Box around = expansion.Around(piece).Within(source.Whole());
      if (!AnyNucleusIn(around, grid, records))
      {
        continue;
      }
      const Buffer<uint32_t> nuclei(context, around.Count());
      const Buffer<uint64_t> keys(context, around.width * piece.height);
      Paint(context, source, grid, around, records, 1, nuclei.Data());
      Grow(context,
           { piece,
             around,
             nuclei.Data(),
             keys.Data(),
             costsX.Data(),
             costsY.Data(),
             expansion.Reach(0),
             expansion.Reach(1),
             expansion.limit,
             box,
             labels.Data(),
             labels.Type().bytes,
             firstLabel },
           source.mayLackPixels ? std::optional(Reading::Of(source, grid.values, piece)) : std::nullopt);
    }
  }
}

void
PaintCells(Context &             context,
           const NucleusSource & source,
           const Store &         store,
           const Expansion &     expansion,
           const Box &           box,
           Pixels                labels)
{
  RequireLabelsFit(store.Count(), labels.Type(), "nuclei");
  // It paints a band of rows at a time, so that few records are in memory.
  for (int64_t y = box.y; y < box.Bottom(); y += CellPiece)
  {
    const Box           band = Box{ box.x, y, box.width, CellPiece }.Within(box);
    const RecordsOfRows near(store, expansion, y, band.Bottom());
    PaintCells(context,
               source,
               store.GetGrid(),
               expansion,
               band,
               near.records,
               near.firstLabel,
               labels + (y - box.y) * box.width);
  }
}
} // namespace cudaseg::nuclei
