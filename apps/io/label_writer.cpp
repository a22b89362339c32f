// SPDX-License-Identifier: Apache-2.0
#include "io/label_writer.h"

#include "common/error.h"
#include "common/text.h"
#include "io/file_writer.h"
#include "io/itk_codecs.h"
#include "io/library_guard.h"
#include "io/nifti.h"
#include "io/png_writer.h"
#include "io/text_headers.h"
#include "io/tiff.h"

#include <limits>

namespace cudaseg::app
{

LabelWriter::LabelWriter(std::filesystem::path path, std::optional<SampleType> requestedType, OutputFiles & files)
  : m_Path(std::move(path))
  , m_Format(OutputFormat(m_Path))
  , m_Type(requestedType.value_or(std::min(SampleType::UInt32, m_Format.widestLabel)))
  , m_Files(files)
{
  if (SizeOf(m_Type) > SizeOf(m_Format.widestLabel))
  {
    throw InputError(std::string(m_Format.name) + " cannot hold " + NameOf(m_Type) +
                     " labels; leave out --label-type, or write .nii.gz, .mha or .nrrd");
  }
  if (HasExtension(m_Path, ".mhd") || HasExtension(m_Path, ".nhdr"))
  {
    m_DataPath = DataFileFor(m_Path);
    files.Declare(m_DataPath, "OUT's data file");
  }
  files.Declare(m_Path, "OUT");
}

void
LabelWriter::CheckGeometry(const Geometry & geometry, Notes & notes) const
{
  const Format      format = m_Format.format;
  const std::string name(m_Format.name);
  if ((format == Format::Png && geometry.size[2] > 1) ||
      (format == Format::Nifti && *std::max_element(geometry.size.begin(), geometry.size.end()) > LongestNiftiAxis))
  {
    throw InputError(name + " cannot hold an image of " + geometry.SizeText() + " voxels; write .mha or .nrrd");
  }

  if (geometry.geoReference)
  {
    if (format != Format::Tiff)
    {
      notes.push_back(name + " cannot hold a coordinate reference system; write .tif to keep it");
    }
    return;
  }
  const bool dropsAxes = format == Format::Png || format == Format::Vtk || format == Format::Mrc;
  if ((dropsAxes && !geometry.HasDefaultAxes()) || (format == Format::Png && !geometry.HasDefaultOrigin()))
  {
    notes.push_back(name +
                    " cannot hold the input's position and direction; write .nii.gz, .mha or .nrrd to keep them");
  }
  if (format == Format::Tiff && !(geometry.HasDefaultAxes() && geometry.HasDefaultOrigin()))
  {
    notes.emplace_back("TIFF has no standard place for the input's origin and direction; only cudaseg reads them back");
  }
}

SampleType
LabelWriter::WorkingType() const
{
  return m_Type == SampleType::UInt16 ? SampleType::UInt32 : m_Type;
}

Image
LabelWriter::Narrow(const Image & labels, std::uint64_t count) const
{
  if (m_Type == SampleType::UInt16 && count > std::numeric_limits<std::uint16_t>::max())
  {
    const std::string found = FormatNumber(count) + " labels do not fit in ";
    throw InputError(m_Format.widestLabel == SampleType::UInt16
                       ? found + std::string(m_Format.name) + ", which holds 65535; write .nii.gz, .mha or .nrrd"
                       : found + "uint16, which holds 65535; use --label-type uint32");
  }
  return CastImage(labels, m_Type);
}

void
LabelWriter::Write(const Image & labels) const
{
  const OutputFile file = m_Files.Stage(m_Path);
  const auto       guarded = [&] {
    return LibraryGuard(WriteFailure(m_Path, "its encoder gave up").what(), ExitFailure, file.staged);
  };
  switch (m_Format.format)
  {
    case Format::Nifti:
      WriteNifti(labels, file);
      break;
    case Format::Png:
      WritePng(labels, file);
      break;
    case Format::MetaImage:
    case Format::Nrrd:
    {
      const std::string header = (m_Format.format == Format::Nrrd ? NrrdHeader : MetaImageHeader)(labels, m_DataPath);
      if (m_DataPath.empty())
      {
        WriteFile(file, { header, labels.Bytes() });
        break;
      }
      WriteFile(file, { header });
      WriteFile(m_Files.Stage(m_DataPath), { labels.Bytes() });
      break;
    }
#if CUDASEG_WITH_GDAL
    case Format::Tiff:
    {
      const LibraryGuard guard = guarded();
      WriteTiff(labels, file);
      break;
    }
#endif
    default:
    {
      const LibraryGuard guard = guarded();
      WriteWithItk(labels, file, m_Format.format);
    }
  }
}

} // namespace cudaseg::app
