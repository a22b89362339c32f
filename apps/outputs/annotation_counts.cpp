// SPDX-License-Identifier: Apache-2.0

#include "outputs/annotation_counts.h"

#include "common/text.h"

#include <cmath>
#include <map>

namespace cudaseg::app
{
std::vector<Parameters>
ListAnnotations(const Annotations & annotations, const Nuclei & nuclei)
{
  const Table             table = annotations.Count(nuclei);
  const Table::Batch      cells = table.read(0, table.rows);
  std::vector<Parameters> rows;
  for (const Annotation & annotation : annotations.List())
  {
    Parameters row{ { "name", annotation.name }, { "class", annotation.classification } };
    for (std::size_t column = 0; column < cells.size(); ++column)
    {
      const Table::Cell cell = cells[column][rows.size()];
      const bool        isReal = table.columns[column].type == Table::Column::Type::Real;
      row.emplace_back(table.columns[column].name, isReal ? OptionValue(cell.real) : OptionValue(cell.whole));
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string
SummariseAnnotation(std::size_t number, const Parameters & annotation)
{
  const std::map<std::string, OptionValue> values(annotation.begin(), annotation.end());
  const auto text = [&](const char * key) { return OneLine(std::get<std::string>(values.at(key))); };
  const auto real = [&](const char * key) { return std::get<double>(values.at(key)); };
  const auto whole = [](double value) { return FormatNumber(std::llround(value)); };
  const auto nuclei = std::get<std::uint64_t>(values.at("nuclei"));
  const bool hasPixelSize = values.count("area_um2") > 0;

  std::string line = "annotation " + FormatNumber(number) + (text("name").empty() ? "" : " '" + text("name") + '\'') +
                     (text("class").empty() ? "" : " (" + text("class") + ')') + ": ";
  if (real(hasPixelSize ? "area_um2" : "area_px2") == 0)
  {
    return line + "covers no pixel of the image";
  }
  line += FormatNumber(nuclei) + (nuclei == 1 ? " nucleus in " : " nuclei in ");
  line += hasPixelSize ? FormatRounded(real("area_um2") / 1e6) + " mm2, " + whole(real("nuclei_per_mm2")) + " per mm2"
                       : whole(real("area_px2")) + " pixels";
  if (values.count("positive") > 0 && nuclei > 0)
  {
    line += ", " + FormatNumber(std::get<std::uint64_t>(values.at("positive"))) + " positive (" +
            FormatPercentage(real("positive_fraction")) + ')';
  }
  return line;
}

std::string
FormatPercentage(double fraction)
{
  return FormatNumber(std::round(fraction * 1000) / 10) + '%';
}
} // namespace cudaseg::app
