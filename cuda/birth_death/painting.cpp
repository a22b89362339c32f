// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/birth_death/painting.h"

#include "cudaseg/birth_death/drawing.h"

namespace cudaseg::nuclei
{
namespace
{
/** Gives each figure the others whose boxes meet its own. */
std::vector<uint32_t>
ListRivals(std::vector<Figure> & figures)
{
  int64_t tallest = 0;
  for (const Figure & figure : figures)
  {
    tallest = std::max(tallest, figure.box.height);
  }
  // Centres rise, and each lies in its box.
  std::vector<uint32_t> rivals;
  size_t                first = 0;
  for (size_t i = 0; i < figures.size(); ++i)
  {
    const Box box = figures[i].box;
    while (figures[first].box.Bottom() + 2 * tallest < box.y)
    {
      ++first;
    }
    figures[i].firstRival = static_cast<uint32_t>(rivals.size());
    for (size_t j = first; j < figures.size() && figures[j].box.y < box.Bottom() + tallest; ++j)
    {
      const Box & other = figures[j].box;
      if (other.x < box.Right() && box.x < other.Right() && other.y < box.Bottom() && box.y < other.Bottom() && j != i)
      {
        rivals.push_back(static_cast<uint32_t>(j));
      }
    }
    figures[i].endRival = static_cast<uint32_t>(rivals.size());
  }
  return rivals;
}

/** Calls `draw(drawing, pixels in doubt, figures)` for each piece of a box that has a figure. A figure's label is
 * `firstLabel` plus the index of its record. */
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
  const auto    stepsAt = [](const Axis & axis, int64_t pixel) { return pixel * Axis::One * Steps / axis.step; };
  for (int64_t y = box.y; y < box.Bottom(); y += height)
  {
    for (int64_t x = box.x; x < box.Right(); x += width)
    {
      const Box     piece = Box{ x, y, width, height }.Within(box);
      const int64_t left = stepsAt(grid.x, x);
      const int64_t top = stepsAt(grid.y, y);
      const Box     near =
        Box{ left, top, stepsAt(grid.x, piece.Right()) - left, stepsAt(grid.y, piece.Bottom()) - top }.Grown(Reach *
                                                                                                             Steps);
      std::vector<Figure> figures;
      Box                 doubtful;
      for (auto record =
             std::partition_point(records.begin(), records.end(), [&](const Record & r) { return r.y < near.y; });
           record != records.end() && record->y <= near.Bottom();
           ++record)
      {
        if (record->x < near.x || record->x > near.Right())
        {
          continue;
        }
        if (Figure figure = FigureOf(*record, grid); figure.box.Within(piece).Count() > 0)
        {
          figure.label = firstLabel + (record - records.begin());
          figures.push_back(figure);
          doubtful = record->isNearAbsence != 0 ? doubtful.With(figure.box.Within(piece)) : doubtful;
        }
      }
      if (figures.empty())
      {
        continue;
      }
      const Buffer<uint32_t> rivals(context, ListRivals(figures));
      const Buffer<Figure>   placed(context, figures);
      draw(
        Drawing{
          source.Whole(), piece, placed.Data(), rivals.Data(), placed.Count(), doubtful, box, nullptr, 0, nullptr },
        doubtful.Count() > 0 ? std::optional(Reading::Of(source, grid.values, doubtful)) : std::nullopt,
        figures);
    }
  }
}
} // namespace

Figure
FigureOf(const Record & record, const Grid & grid)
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
  Figure figure{};
  Box &  box = figure.box;
  box.x = pixel(record.x, low.x, scaleX);
  box.y = pixel(record.y, low.y, scaleY);
  box.width = pixel(record.x, high.x, scaleX) + 1 - box.x;
  box.height = pixel(record.y, high.y, scaleY) + 1 - box.y;
  const auto offset = [](double x, double y) { return Offset{ static_cast<float>(x), static_cast<float>(y) }; };
  figure.centre =
    offset(record.x * scaleX - static_cast<double>(box.x) - 0.5, record.y * scaleY - static_cast<double>(box.y) - 0.5);

  const double a = record.mean + record.stretch;
  const double b = record.shear;
  const double c = record.mean - record.stretch;
  const double determinant = a * c - b * b;
  figure.unitX = offset(c / (determinant * scaleX), -b / (determinant * scaleX));
  figure.unitY = offset(-b / (determinant * scaleY), a / (determinant * scaleY));

  const auto [least, greatest] = std::minmax_element(record.outline, record.outline + Directions);
  const float inner = 0.99F * static_cast<float>(*least) / Record::OnEllipse; // A side passes inside its corners.
  const float outer = static_cast<float>(*greatest) / Record::OnEllipse;
  figure.surelyIn = inner * inner;
  figure.surelyOut = outer * outer;
  std::copy_n(record.outline, Directions, figure.outline);
  return figure;
}

void
Measure(Context &             context,
        const NucleusSource & source,
        const Grid &          grid,
        const Box &           box,
        std::vector<Record> & records)
{
  ForEachPiece(
    context, source, grid, box, records, 0, [&](Drawing drawing, const auto & doubtful, const auto & figures) {
      Buffer<uint32_t> buffer(context, 2 * drawing.count);
      buffer.Zero();
      drawing.measures = buffer.Data();
      DrawFigures(context, drawing, doubtful);
      std::vector<uint32_t> measures(buffer.Count());
      context.CopyOut(measures.data(), buffer.Data(), buffer.Bytes());
      for (size_t i = 0; i < figures.size(); ++i)
      {
        Record & record = records[figures[i].label];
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
    context, source, grid, box, records, firstLabel, [&](Drawing drawing, const auto & doubtful, const auto &) {
      drawing.labels = labels.Data();
      drawing.labelBytes = labels.Type().bytes;
      DrawFigures(context, drawing, doubtful);
    });
}
} // namespace cudaseg::nuclei
