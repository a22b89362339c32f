// SPDX-License-Identifier: Apache-2.0

#include "outputs/nucleus_outlines.h"

#include "outputs/csv.h"

#include "cudaseg/nuclei/geojson.h"

namespace cudaseg::app
{
void
WriteNucleusGeoJson(const Table & nuclei, const Geometry & geometry, const OutputFile & file, std::uint64_t memoryBytes)
{
  const NucleusGeoJson geoJson(nuclei, geometry.GetShape());
  FileWriter           writer(file);
  writer.Write(NucleusGeoJson::Start);
  WriteRows(nuclei, writer, memoryBytes, [&](std::string & text, const Table::Batch & batch, std::size_t row) {
    geoJson.AppendFeature(text, batch, row);
  });
  writer.Write(NucleusGeoJson::End);
  writer.Close();
}
} // namespace cudaseg::app
