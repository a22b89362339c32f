// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/nuclei/geojson.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace cudaseg
{
namespace
{
using Point = std::array<double, 2>;
using Ring = std::vector<Point>;

/** Rounds to a multiple of 1 / `parts`, so that the number prints in few digits. */
double
Rounded(double value, double parts)
{
  return std::round(value * parts) / parts;
}

/** Keeps the side of a line across `axis` where `sign * (coordinate - bound)` is not negative. The outline is
 * star-shaped around a centre in the image, so it stays in one piece. */
Ring
Clip(const Ring & ring, int axis, double bound, double sign, double parts)
{
  Ring       kept;
  const auto add = [&](const Point & point) {
    if (kept.empty() || (point != kept.back() && point != kept.front()))
    {
      kept.push_back(point);
    }
  };
  for (size_t i = 0; i < ring.size(); ++i)
  {
    const Point & from = ring[i];
    const Point & to = ring[(i + 1) % ring.size()];
    if (sign * (from[axis] - bound) >= 0)
    {
      add(from);
    }
    if ((from[axis] - bound) * (to[axis] - bound) < 0)
    {
      Point crossing{ bound, bound };
      crossing[1 - axis] = Rounded(
        from[1 - axis] + (to[1 - axis] - from[1 - axis]) * (bound - from[axis]) / (to[axis] - from[axis]), 100 * parts);
      add(crossing);
    }
  }
  return kept;
}

Ring
RingOf(const Table::Cell * outline, size_t width, uint64_t pixels, const Shape & image)
{
  // Rounding must stay well below the length of a side.
  const double parts = pixels >= 40 ? 100 : 10000;
  Ring         ring;
  for (size_t i = 0; i < width; i += 2)
  {
    ring.push_back({ Rounded(outline[i].real, parts), Rounded(outline[i + 1].real, parts) });
  }
  for (int axis = 0; axis < 2; ++axis)
  {
    ring = Clip(Clip(ring, axis, 0, 1, parts), axis, static_cast<double>(axis == 0 ? image.nx : image.ny), -1, parts);
  }
  ring.push_back(ring.front());
  return ring;
}

/** Appends the shortest text that reads back as the same number. */
void
AppendNumber(std::string & text, double value)
{
  std::array<char, 32> digits;
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value + 0.0).ptr);
}
} // namespace

NucleusGeoJson::NucleusGeoJson(Table nuclei, const Shape & image)
  : m_Table(std::move(nuclei))
  , m_Shape(image)
  , m_Outline(m_Table.IndexOf("outline"))
  , m_Pixels(m_Table.IndexOf("pixels"))
{}

void
NucleusGeoJson::AppendFeature(std::string & text, const Table::Batch & batch, size_t row) const
{
  const size_t width = m_Table.columns[m_Outline].width;
  text += batch.front()[row].whole > 1 ? ",\n" : "\n";
  text += R"({"type":"Feature","geometry":{"type":"Polygon","coordinates":[[)";
  for (const auto & [x, y] : RingOf(&batch[m_Outline][row * width], width, batch[m_Pixels][row].whole, m_Shape))
  {
    text += '[';
    AppendNumber(text, x);
    text += ',';
    AppendNumber(text, y);
    text += "],";
  }
  text.back() = ']';
  text += R"(]},"properties":{"objectType":"detection","measurements":{)";
  for (size_t column = 0; column < batch.size(); ++column)
  {
    // JSON has no number for NaN or infinity.
    const bool isReal = m_Table.columns[column].type == Table::Column::Type::Real;
    if (column != m_Outline && (!isReal || std::isfinite(batch[column][row].real)))
    {
      text += '"' + m_Table.columns[column].name + "\":";
      m_Table.AppendCell(text, column, batch[column][row]);
      text += ',';
    }
  }
  text.back() = '}';
  text += "}}";
}

void
NucleusGeoJson::Write(const std::function<void(std::string_view)> & write) const
{
  constexpr uint64_t BatchRows = 256;
  write(Start);
  std::string text;
  for (uint64_t first = 0; first < m_Table.rows; first += BatchRows)
  {
    const Table::Batch batch = m_Table.read(first, std::min(BatchRows, m_Table.rows - first));
    text.clear();
    for (size_t row = 0; row < batch.front().size(); ++row)
    {
      AppendFeature(text, batch, row);
    }
    write(text);
  }
  write(End);
}
} // namespace cudaseg
