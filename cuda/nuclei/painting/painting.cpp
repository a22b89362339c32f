// SPDX-License-Identifier: Apache-2.0

#include "nuclei/painting/painting.h"

#include "nuclei/painting/drawing.h"

namespace cudaseg::nuclei
{
namespace
{
/** Gives each polygon the others whose boxes meet its own. */
std::vector<uint32_t>
ListRivals(std::vector<NucleusPolygon> & polygons)
{
  int64_t tallest = 0;
  for (const NucleusPolygon & polygon : polygons)
  {
    tallest = std::max(tallest, polygon.box.height);
  }
  // The polygons are sorted by the rows of their centres, so only a window of them can meet a box.
  std::vector<uint32_t> rivals;
  size_t                first = 0;
  for (size_t i = 0; i < polygons.size(); ++i)
  {
    const Box box = polygons[i].box;
    while (polygons[first].box.Bottom() + 2 * tallest < box.y)
    {
      ++first;
    }
    polygons[i].firstRival = static_cast<uint32_t>(rivals.size());
    for (size_t j = first; j < polygons.size() && polygons[j].box.y < box.Bottom() + tallest; ++j)
    {
      const Box & other = polygons[j].box;
      if (other.x < box.Right() && box.x < other.Right() && other.y < box.Bottom() && box.y < other.Bottom() && j != i)
      {
        rivals.push_back(static_cast<uint32_t>(j));
      }
    }
    polygons[i].endRival = static_cast<uint32_t>(rivals.size());
  }
  return rivals;
}

/** Calls `draw(drawing, pixels that may be absent, polygons)` for each piece of a box that has a polygon. A polygon's
 * label is `firstLabel` plus the index of its record. */
template <typename TDraw>
void
ForEachPiece(Context &                   context,
             const NucleusSource &       source,
             const Grid &                grid,
             const Box &                 box,
             const std::vector<Record> & records,
             uint64_t                    firstLabel,
             const TDraw &               draw)
{
  const int64_t width = std::min<int64_t>(2048, source.largestRead);
  const int64_t height = std::min<int64_t>(2048, source.largestRead / width);
  for (int64_t y = box.y; y < box.Bottom(); y += height)
  {
    for (int64_t x = box.x; x < box.Right(); x += width)
    {
      const Box     piece = Box{ x, y, width, height }.Within(box);
      const int64_t left = grid.x.StepsAt(x);
      const int64_t top = grid.y.StepsAt(y);
      const Box     near =
        Box{ left, top, grid.x.StepsAt(piece.Right()) - left, grid.y.StepsAt(piece.Bottom()) - top }.Grown(Reach *
                                                                                                           Steps);
      std::vector<NucleusPolygon> polygons;
      Box                         maybeAbsent;
      for (auto record =
             std::partition_point(records.begin(), records.end(), [&](const Record & r) { return r.y < near.y; });
           record != records.end() && record->y <= near.Bottom();
           ++record)
      {
        if (record->x < near.x || record->x > near.Right())
        {
          continue;
        }
        if (NucleusPolygon polygon = PolygonOf(*record, grid); polygon.box.Within(piece).Count() > 0)
        {
          polygon.label = firstLabel + (record - records.begin());
          polygons.push_back(polygon);
          maybeAbsent = record->isNearAbsence != 0 ? maybeAbsent.With(polygon.box.Within(piece)) : maybeAbsent;
        }
      }
      if (polygons.empty())
      {
        continue;
      }
      const Buffer<uint32_t>       rivals(context, ListRivals(polygons));
      const Buffer<NucleusPolygon> placed(context, polygons);
      draw(
        Drawing{
          source.Whole(), piece, placed.Data(), rivals.Data(), placed.Count(), maybeAbsent, box, nullptr, 0, nullptr },
        maybeAbsent.Count() > 0 ? std::optional(Reading::Of(source, grid.values, maybeAbsent)) : std::nullopt,
        polygons);
    }
  }
}
} // namespace

NucleusPolygon
PolygonOf(const Record & record, const Grid & grid)
{
  const double scaleX = grid.x.Ratio() / Steps;
  const double scaleY = grid.y.Ratio() / Steps;
  Offset       low{ 0, 0 };
  Offset       high{ 0, 0 };
  for (int k = 0; k < Directions; ++k)
  {
    const Offset corner = record.Corner(k);
    low = { Min(low.x, corner.x), Min(low.y, corner.y) };
    high = { Max(high.x, corner.x), Max(high.y, corner.y) };
  }
  const auto pixel = [](int32_t centre, float offset, double scale) {
    return static_cast<int64_t>(std::floor((centre + double{ offset }) * scale));
  };
  NucleusPolygon polygon{};
  Box &          box = polygon.box;
  box.x = pixel(record.x, low.x, scaleX);
  box.y = pixel(record.y, low.y, scaleY);
  box.width = pixel(record.x, high.x, scaleX) + 1 - box.x;
  box.height = pixel(record.y, high.y, scaleY) + 1 - box.y;
  const auto offset = [](double x, double y) { return Offset{ static_cast<float>(x), static_cast<float>(y) }; };
  polygon.centre =
    offset(record.x * scaleX - static_cast<double>(box.x) - 0.5, record.y * scaleY - static_cast<double>(box.y) - 0.5);

  const double a = record.mean + record.stretch;
  const double b = record.shear;
  const double c = record.mean - record.stretch;
  const double determinant = a * c - b * b;
  polygon.unitX = offset(c / (determinant * scaleX), -b / (determinant * scaleX));
  polygon.unitY = offset(-b / (determinant * scaleY), a / (determinant * scaleY));

  const auto [least, greatest] = std::minmax_element(record.outline, record.outline + Directions);
  const float inner = 0.99F * static_cast<float>(*least) / Record::OnEllipse; // A side passes inside its corners.
  const float outer = static_cast<float>(*greatest) / Record::OnEllipse;
  polygon.surelyIn = inner * inner;
  polygon.surelyOut = outer * outer;
  std::copy_n(record.outline, Directions, polygon.outline);
  return polygon;
}

void
Measure(Context &             context,
        const NucleusSource & source,
        const Grid &          grid,
        const Box &           box,
        std::vector<Record> & records)
{
  ForEachPiece(
    context, source, grid, box, records, 0, [&](Drawing drawing, const auto & maybeAbsent, const auto & polygons) {
      Buffer<uint32_t> buffer(context, 2 * drawing.count);
      buffer.Zero();
      drawing.measures = buffer.Data();
      DrawPolygons(context, drawing, maybeAbsent);
      std::vector<uint32_t> measures(buffer.Count());
      context.CopyOut(measures.data(), buffer.Data(), buffer.Bytes());
      for (size_t i = 0; i < polygons.size(); ++i)
      {
        Record & record = records[polygons[i].label];
        record.area += measures[2 * i];
        record.isCut |= measures[2 * i + 1] > 0 ? 1 : 0;
      }
    });
}

void
Paint(Context &                   context,
      const NucleusSource &       source,
      const Grid &                grid,
      const Box &                 box,
      const std::vector<Record> & records,
      uint64_t                    firstLabel,
      Pixels                      labels)
{
  context.Fill(labels.Data(), 0, box.Count() * labels.Type().bytes);
  ForEachPiece(
    context, source, grid, box, records, firstLabel, [&](Drawing drawing, const auto & maybeAbsent, const auto &) {
      drawing.labels = labels.Data();
      drawing.labelBytes = labels.Type().bytes;
      DrawPolygons(context, drawing, maybeAbsent);
    });
}
} // namespace cudaseg::nuclei
