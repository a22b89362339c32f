// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "outputs/legend.h"

#include "cudaseg/segmenter/table.h"

namespace cudaseg::app
{

/** Without a colour table, Slicer draws every label above this one in one colour. */
constexpr std::uint64_t LargestLabelWithSlicersColours = 256;

/** Slicer refuses a colour table with a larger label. */
constexpr std::uint64_t LargestColourTableLabel = 1000000;

/** Writes a .ctbl file, which gives each label of a label map its name and colour. */
void
WriteSlicerColours(const Legend & legend, const OutputFile & file);

/** Declares the file from which Slicer learns the types of a CSV file's columns, and returns its name. That is empty if
 * Slicer would not look for one beside this table. */
std::filesystem::path
DeclareTableSchema(const std::filesystem::path & table, OutputFiles & files);

/** Writes the types of the table's columns. Slicer takes a column that is not listed for text. */
void
WriteTableSchema(const Table & table, const OutputFile & file);

} // namespace cudaseg::app
