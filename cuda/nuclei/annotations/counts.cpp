// SPDX-License-Identifier: Apache-2.0
// The part of Annotations that counts nuclei.

#include "cudaseg/nuclei/annotations.h"
#include "polygons/polygon_rows.h"

#include "cudaseg/nuclei/segmenter.h"
#include "segmenter/table_builder.h"

#include <cmath>

namespace cudaseg
{
namespace
{
constexpr uint64_t BatchRows = 1024;

struct Tally
{
  double   area = 0;
  uint64_t nuclei = 0;
  uint64_t positive = 0;
};

/** NaN where there is nothing to divide by. */
double
Ratio(uint64_t count, double total)
{
  return total > 0 ? static_cast<double>(count) / total : std::nan("");
}

/** The pixel that holds a position. The centre of a nucleus that is cut may lie just outside the image. */
int64_t
PixelAt(Table::Cell position, int64_t size)
{
  return std::clamp<int64_t>(static_cast<int64_t>(position.real), 0, size - 1);
}

Table
TableOf(const std::vector<Tally> & tallies, bool hasPixelSize, bool hasPositives)
{
  constexpr double    SquareMicrometres = 1e6; // In a square millimetre.
  TableBuilder<Tally> table;
  table.Add(hasPixelSize ? "area_um2" : "area_px2", [](const Tally & row) { return row.area; });
  table.Add("nuclei", [](const Tally & row) { return row.nuclei; });
  if (hasPixelSize)
  {
    table.Add("nuclei_per_mm2", [](const Tally & row) { return Ratio(row.nuclei, row.area / SquareMicrometres); });
  }
  if (hasPositives)
  {
    table.Add("positive", [](const Tally & row) { return row.positive; });
    table.Add("positive_fraction",
              [](const Tally & row) { return Ratio(row.positive, static_cast<double>(row.nuclei)); });
  }
  return table.Build(tallies.size(), [tallies](uint64_t row) { return tallies[row]; });
}
} // namespace

Table
Annotations::Count(const Nuclei & nuclei) const
{
  const Table        table = NucleusTable(nuclei);
  const bool         hasPositives = table.Has("positive");
  const size_t       positive = hasPositives ? table.IndexOf("positive") : 0;
  const size_t       x = table.IndexOf("x_px");
  const size_t       y = table.IndexOf("y_px");
  std::vector<Tally> tallies;
  for (const polygons::PolygonRows & polygon : *m_Polygons)
  {
    tallies.push_back({ static_cast<double>(polygon.CountPixels()) * nuclei.PixelArea() });
  }
  for (uint64_t first = 0; first < table.rows; first += BatchRows)
  {
    const Table::Batch batch = table.read(first, std::min(BatchRows, table.rows - first));
    // Nuclei are in raster order, so a batch spans few rows of a slide.
    const int64_t top = PixelAt(batch[y].front(), m_Shape.ny);
    const int64_t bottom = PixelAt(batch[y].back(), m_Shape.ny);
    for (size_t i = 0; i < tallies.size(); ++i)
    {
      const polygons::PolygonRows & polygon = (*m_Polygons)[i];
      const bool                    isNear = polygon.Bounds().y <= bottom && top < polygon.Bounds().Bottom();
      for (size_t row = 0; isNear && row < batch[y].size(); ++row)
      {
        if (polygon.Holds(PixelAt(batch[x][row], m_Shape.nx), PixelAt(batch[y][row], m_Shape.ny)))
        {
          ++tallies[i].nuclei;
          tallies[i].positive += hasPositives ? batch[positive][row].whole : 0;
        }
      }
    }
  }
  return TableOf(tallies, nuclei.HasPixelSize(), hasPositives);
}

std::optional<double>
PositiveFraction(const Nuclei & nuclei)
{
  const Table table = NucleusTable(nuclei);
  if (!table.Has("positive"))
  {
    return std::nullopt;
  }
  uint64_t positives = 0;
  for (uint64_t first = 0; first < table.rows; first += BatchRows)
  {
    const Table::Batch batch = table.read(first, std::min(BatchRows, table.rows - first));
    for (const Table::Cell cell : batch[table.IndexOf("positive")])
    {
      positives += cell.whole;
    }
  }
  return Ratio(positives, static_cast<double>(table.rows));
}
} // namespace cudaseg
