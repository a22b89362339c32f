// SPDX-License-Identifier: Apache-2.0

#include "outputs/nucleus_outlines.h"

#include "common/text.h"
#include "outputs/csv.h"

#include <cmath>

namespace cudaseg::app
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
  for (std::size_t i = 0; i < ring.size(); ++i)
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
RingOf(const Table::Cell * outline, std::size_t width, std::uint64_t pixels, const Geometry & geometry)
{
  // Rounding must stay well below the length of a side.
  const double parts = pixels >= 40 ? 100 : 10000;
  Ring         ring;
  for (std::size_t i = 0; i < width; i += 2)
  {
    ring.push_back({ Rounded(outline[i].real, parts), Rounded(outline[i + 1].real, parts) });
  }
  for (int axis = 0; axis < 2; ++axis)
  {
    ring = Clip(Clip(ring, axis, 0, 1, parts), axis, static_cast<double>(geometry.size[axis]), -1, parts);
  }
  ring.push_back(ring.front());
  return ring;
}

} // namespace

void
WriteNucleusGeoJson(const Table & nuclei, const Geometry & geometry, const OutputFile & file, std::uint64_t memoryBytes)
{
  const std::size_t outline = nuclei.IndexOf("outline");
  const std::size_t pixels = nuclei.IndexOf("pixels");
  const std::size_t width = nuclei.columns[outline].width;
  FileWriter        writer(file);
  writer.Write(R"({"type":"FeatureCollection","features":[)");
  WriteRows(nuclei, writer, memoryBytes, [&](std::string & text, const Table::Batch & batch, std::size_t row) {
    text += batch.front()[row].whole > 1 ? ",\n" : "\n";
    text += R"({"type":"Feature","geometry":{"type":"Polygon","coordinates":[[)";
    for (const auto & [x, y] : RingOf(&batch[outline][row * width], width, batch[pixels][row].whole, geometry))
    {
      text += '[';
      AppendNumber(text, x);
      text += ',';
      AppendNumber(text, y);
      text += "],";
    }
    text.back() = ']';
    text += R"(]},"properties":{"objectType":"detection","measurements":{)";
    for (std::size_t column = 0; column < batch.size(); ++column)
    {
      if (column != outline)
      {
        text += '"' + nuclei.columns[column].name + "\":";
        AppendCell(text, nuclei, column, batch[column][row]);
        text += ',';
      }
    }
    text.back() = '}';
    text += "}}";
  });
  writer.Write("\n]}\n");
  writer.Close();
}

} // namespace cudaseg::app
