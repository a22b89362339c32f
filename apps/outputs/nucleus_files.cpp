// SPDX-License-Identifier: Apache-2.0

#include "outputs/nucleus_files.h"

#include "common/text.h"
#include "outputs/rows.h"

#include <cmath>

namespace cudaseg::app
{
namespace
{

using Ring = std::vector<Nucleus::Point>;

/** To a whole number of 1 / `parts`, which then prints in few digits. */
double
Rounded(double value, double parts)
{
  return std::round(value * parts) / parts;
}

void
AppendMeasure(std::string & text, double value)
{
  std::array<char, 32> digits;
  constexpr double     Whole = 1e5; // From here on, six digits would bring an exponent.
  if (std::abs(value) >= Whole || value == std::floor(value))
  {
    text.append(
      digits.data(),
      std::to_chars(
        digits.data(), digits.data() + digits.size(), Rounded(value, 100) + 0.0, std::chars_format::general, 12)
        .ptr);
    return;
  }
  text.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::general, 6).ptr);
}

constexpr std::size_t MeasureCount = 11;

std::array<std::string, MeasureCount>
NamesOfMeasures(const std::string & unit)
{
  return { "label",  "x_px",  "y_px",  "major_axis_" + unit, "minor_axis_" + unit, "angle_deg", "area_" + unit + '2',
           "pixels", "score", "stain", "cut_by_edge" };
}

std::array<double, MeasureCount>
MeasuresOf(const Nucleus & nucleus)
{
  constexpr double Degree = 0.017453292519943295;
  return { static_cast<double>(nucleus.label),
           nucleus.centre[0],
           nucleus.centre[1],
           2 * nucleus.majorRadius,
           2 * nucleus.minorRadius,
           Rounded(nucleus.angle / Degree, 100),
           nucleus.area,
           static_cast<double>(nucleus.pixels),
           nucleus.score,
           nucleus.stain,
           nucleus.isCut ? 1.0 : 0.0 };
}

/** Keeps the side of a line across `axis` where `sign * (coordinate - bound)` is not negative. The outline is
 * star-shaped around a centre in the image, so it stays in one piece. */
Ring
Clip(const Ring & ring, int axis, double bound, double sign, double parts)
{
  Ring       kept;
  const auto add = [&](const Nucleus::Point & point) {
    if (kept.empty() || (point != kept.back() && point != kept.front()))
    {
      kept.push_back(point);
    }
  };
  for (std::size_t i = 0; i < ring.size(); ++i)
  {
    const Nucleus::Point & from = ring[i];
    const Nucleus::Point & to = ring[(i + 1) % ring.size()];
    if (sign * (from[axis] - bound) >= 0)
    {
      add(from);
    }
    if ((from[axis] - bound) * (to[axis] - bound) < 0)
    {
      Nucleus::Point crossing{ bound, bound };
      crossing[1 - axis] = Rounded(
        from[1 - axis] + (to[1 - axis] - from[1 - axis]) * (bound - from[axis]) / (to[axis] - from[axis]), 100 * parts);
      add(crossing);
    }
  }
  return kept;
}

Ring
RingOf(const Nucleus & nucleus, const Geometry & geometry)
{
  // Rounding must stay well below the length of a side.
  const double parts = nucleus.pixels >= 40 ? 100 : 10000;
  Ring         ring;
  for (const auto & [x, y] : nucleus.outline)
  {
    ring.push_back({ Rounded(x, parts), Rounded(y, parts) });
  }
  for (int axis = 0; axis < 2; ++axis)
  {
    ring = Clip(Clip(ring, axis, 0, 1, parts), axis, static_cast<double>(geometry.size[axis]), -1, parts);
  }
  ring.push_back(ring.front());
  return ring;
}

void
WriteNuclei(const Nuclei &                                              nuclei,
            const OutputFile &                                          file,
            std::uint64_t                                               memoryBytes,
            std::string_view                                            head,
            const std::function<void(std::string &, const Nucleus &)> & print,
            std::string_view                                            tail)
{
  std::vector<Nucleus> batch;
  FileWriter           writer(file);
  writer.Write(head);
  WriteRows({ nuclei.Count(),
              3 * sizeof(Nucleus),
              [&](std::string & text, std::uint64_t row) { print(text, batch[row + 1 - batch.front().label]); },
              [&](std::uint64_t first, std::uint64_t count) { batch = nuclei.Read(first + 1, count); } },
            writer,
            memoryBytes);
  writer.Write(tail);
  writer.Close();
}

} // namespace

void
WriteNucleusTable(const Nuclei & nuclei, const std::string & unit, const OutputFile & file, std::uint64_t memoryBytes)
{
  std::string header;
  for (const std::string & name : NamesOfMeasures(unit))
  {
    header += name + ',';
  }
  header.back() = '\n';
  const auto print = [](std::string & text, const Nucleus & nucleus) {
    for (const double value : MeasuresOf(nucleus))
    {
      AppendMeasure(text, value);
      text += ',';
    }
    text.back() = '\n';
  };
  WriteNuclei(nuclei, file, memoryBytes, header, print, "");
}

void
WriteNucleusGeoJson(const Nuclei &      nuclei,
                    const std::string & unit,
                    const Geometry &    geometry,
                    const OutputFile &  file,
                    std::uint64_t       memoryBytes)
{
  const auto print = [&geometry, names = NamesOfMeasures(unit)](std::string & text, const Nucleus & nucleus) {
    text += nucleus.label > 1 ? ",\n" : "\n";
    text += R"({"type":"Feature","geometry":{"type":"Polygon","coordinates":[[)";
    for (const auto & [x, y] : RingOf(nucleus, geometry))
    {
      text += '[';
      AppendNumber(text, x);
      text += ',';
      AppendNumber(text, y);
      text += "],";
    }
    text.back() = ']';
    text += R"(]},"properties":{"objectType":"detection","measurements":{)";
    const auto measures = MeasuresOf(nucleus);
    for (std::size_t i = 0; i < MeasureCount; ++i)
    {
      text += '"' + names[i] + "\":";
      AppendMeasure(text, measures[i]);
      text += ',';
    }
    text.back() = '}';
    text += "}}";
  };
  WriteNuclei(nuclei, file, memoryBytes, R"({"type":"FeatureCollection","features":[)", print, "\n]}\n");
}

} // namespace cudaseg::app
