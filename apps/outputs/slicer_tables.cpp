// SPDX-License-Identifier: Apache-2.0
#include "outputs/slicer_tables.h"

#include "common/text.h"
#include "io/bytes/file_writer.h"

#include <fstream>

namespace cudaseg::app
{
namespace
{

constexpr const char * SchemaHeader = "columnName,type,nullValue";

/** VTK's name for the type, and the value that an empty cell stands for. */
const char *
TypeAndNullValue(Table::Column::Type type)
{
  return type == Table::Column::Type::Real   ? "double,nan"
         : type == Table::Column::Type::Text ? "string,"
                                             : "unsigned long,";
}

/** The format ends a name at a space, and Slicer reads an underscore as one. */
std::string
AsOneWord(const std::string & name)
{
  std::string word = OneLine(name);
  std::replace(word.begin(), word.end(), ' ', '_');
  // Slicer trims apostrophes from both ends, and fails if nothing is left.
  return word.find_first_not_of('\'') == std::string::npos ? word + '_' : word;
}

} // namespace

void
WriteSlicerColours(const Legend & legend, const OutputFile & file)
{
  FileWriter writer(file);
  writer.Write("# Color table file written by cudaseg\n"
               "# label, name, red, green, blue, opacity\n"
               "0 Background 0 0 0 0\n");
  for (std::uint64_t rank = 0; rank < legend.labels.count; ++rank)
  {
    const std::uint64_t label = legend.labels.LabelIn(rank);
    writer.Write(FormatNumber(label) + ' ' + AsOneWord(legend.NameOf(label)) + ' ' +
                 JoinNumbers(legend.ColourOf(label), 3, " ") + " 255\n");
  }
  writer.Close();
}

std::filesystem::path
DeclareTableSchema(const std::filesystem::path & table, OutputFiles & files)
{
  if (table.extension() != ".csv")
  {
    return {};
  }
  std::filesystem::path schema = std::filesystem::path(table).replace_extension(".schema.csv");
  files.DeclareSideFile(schema, "--table's schema", [](const std::filesystem::path & earlier) {
    std::ifstream stream(earlier);
    std::string   header;
    return std::getline(stream, header) && header == SchemaHeader;
  });
  return schema;
}

void
WriteTableSchema(const Table & table, const OutputFile & file)
{
  std::string text = std::string(SchemaHeader) + '\n';
  for (const Table::Column & column : table.columns)
  {
    if (column.width == 1) // The CSV file has no outlines.
    {
      text += column.name + ',' + TypeAndNullValue(column.type) + '\n';
    }
  }
  WriteFile(file, { text });
}

} // namespace cudaseg::app
