// SPDX-License-Identifier: Apache-2.0
#include "job/result_files.h"

#include "job/output_names.h"
#include "common/error.h"
#include "common/text.h"
#include "io/tiff/tiff.h"
#include "outputs/slicer_segments.h"
#include "outputs/slicer_tables.h"
#include "slicer/messages.h"

#include <limits>

namespace cudaseg::app
{
namespace
{

bool
IsForItkSnap(const JobOptions & options)
{
  return !options.snapWorkspace.empty() || !options.snapLabels.empty();
}

SampleType
DefaultLabelType(const JobOptions & options, const FormatInfo & format)
{
  // ITK-SNAP 3.6 shows a TIFF of 32-bit integers as stripes. Its labels have only 16 bits anyway.
  return IsForItkSnap(options) && format.format == Format::Tiff ? SampleType::UInt16
                                                                : std::min(SampleType::UInt32, format.widestLabel);
}

} // namespace

ResultFiles::ResultFiles(const JobOptions & options, std::string nameSuffix, OutputFiles & files)
  : suffix(std::move(nameSuffix))
  , output(WithSuffix(options.output, suffix))
  , preview(WithSuffix(options.preview, suffix))
  , table(WithSuffix(options.table, suffix))
  , labels(output, "OUT", options.compress, files)
  , labelType(options.labelType.value_or(DefaultLabelType(options, labels.GetFormat())))
  , viewers(options, suffix, labels, files)
  , isForItkSnap(IsForItkSnap(options))
{
  if (const FormatInfo & format = labels.GetFormat(); SizeOf(labelType) > SizeOf(format.widestLabel))
  {
    throw InputError(std::string(format.name) + " cannot hold " + NameOf(labelType) +
                     " labels; leave out --label-type, or write .nii.gz, .mha or .nrrd");
  }
  if (IsSlicerSegmentation(options.mean))
  {
    throw InputError("--mean writes an image, and " + Quote(options.mean) +
                     " names a Slicer segmentation; leave .seg out of the name");
  }
  if (!options.mean.empty())
  {
    mean.emplace(WithSuffix(options.mean, suffix), "--mean", options.compress, files);
  }
  DeclarePicture(preview, "--preview", files);
  if (!table.empty())
  {
    files.DeclareText(table, "--table", CsvText);
    tableSchema = IsSlicerModule() ? DeclareTableSchema(table, files) : std::filesystem::path();
  }
  if (!options.polygons.path.empty())
  {
    polygons.emplace(PolygonOptions{ WithSuffix(options.polygons.path, suffix), options.polygons.smooths }, files);
  }
}

void
ResultFiles::CheckInput(const Image & header, SampleType stored, Notes & notes) const
{
  labels.CheckGeometry(header.geometry, notes);
  if (polygons)
  {
    polygons->CheckGeometry(header.geometry, notes);
  }
  if (Notes repeated; mean)
  {
    mean->CheckGeometry(header.geometry, repeated);
    MeanType(*mean, header, stored);
  }
}

void
ResultFiles::CheckLabels(std::uint64_t count, std::uint64_t largest) const
{
  if (labelType == SampleType::UInt16 && largest > std::numeric_limits<std::uint16_t>::max())
  {
    const FormatInfo & format = labels.GetFormat();
    const std::string  found = largest != count ? "labels up to " + FormatNumber(largest) + " do not fit in "
                                                : FormatNumber(largest) + " labels do not fit in ";
    throw InputError(format.widestLabel == SampleType::UInt16
                       ? found + std::string(format.name) + ", which holds 65535; write .nii.gz, .mha, .nrrd or .tif"
                       : found + "uint16, which holds 65535; use --label-type uint32");
  }
}

TiffLayout
ResultFiles::LayoutFor(const Geometry & geometry, bool isSlide) const
{
  // ITK cannot read labels from tiles. So beside maps, only an image that is too large for it anyway gets them.
  constexpr std::size_t Huge = std::size_t{ 1 } << 28U;
  if (labels.GetFormat().format != Format::Tiff || labels.IsFolder() || geometry.size[2] > 1 || isForItkSnap)
  {
    return TiffLayout::Strips;
  }
  return geometry.geoReference && !HasExtension(output.stem(), ".ome") ? TiffLayout::Cloud
         : isSlide || geometry.VoxelCount() > Huge                     ? TiffLayout::Tiles
                                                                       : TiffLayout::Strips;
}

double
ResultFiles::TileRowBytes(const Geometry & geometry, bool isSlide) const
{
  const std::size_t bytes = (geometry.size[0] + 2 * TiffTileSize) * TiffTileSize * SizeOf(labelType);
  return LayoutFor(geometry, isSlide) == TiffLayout::Strips ? 0 : static_cast<double>(bytes);
}

SampleType
MeanType(const ImageOutput & output, const Image & header, SampleType stored)
{
  const Format format = output.GetFormat().format;
  if (header.bands > 1 && format != Format::Tiff)
  {
    throw InputError("only TIFF can hold the means of " + FormatNumber(header.bands) +
                     " bands; give --mean a .tif, or use --picture for a PNG");
  }
  if (format != Format::Png)
  {
    return header.type == SampleType::Float64 && format != Format::Mrc ? SampleType::Float64 : SampleType::Float32;
  }
  if (stored != SampleType::UInt8 && stored != SampleType::UInt16)
  {
    throw InputError("PNG cannot hold the means of " + NameOf(stored) +
                     " values; give --mean a .nii.gz, .mha or .nrrd");
  }
  return stored;
}

} // namespace cudaseg::app
