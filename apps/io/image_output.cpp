// SPDX-License-Identifier: Apache-2.0
#include "io/image_output.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/gdal/gdal_plugin.h"
#include "io/itk/hdf5_writer.h"
#include "io/mrc/mrc_header.h"
#include "io/nifti/nifti.h"
#include "io/output_marks.h"
#include "io/pictures/png_writer.h"
#include "io/raw/raw_writer.h"

namespace cudaseg::app
{
namespace
{

constexpr std::string_view NumberMark = "###";

/** A file name with a run of '#' that stands for a number. */
class NamePattern
{
public:
  explicit NamePattern(const std::string & name)
    : m_Before(name.substr(0, name.find(NumberMark)))
    , m_After(name.substr(name.find_first_not_of('#', m_Before.size())))
    , m_Width(name.size() - m_Before.size() - m_After.size())
  {}

  std::string
  operator[](std::size_t number) const
  {
    return m_Before + PadNumber(number, m_Width) + m_After;
  }

  bool
  Matches(std::string_view name) const
  {
    std::size_t number = 0;
    if (StartsWith(name, m_Before))
    {
      std::from_chars(name.data() + m_Before.size(), name.data() + name.size(), number);
    }
    return name == (*this)[number];
  }

private:
  std::string m_Before;
  std::string m_After;
  std::size_t m_Width;
};

std::unique_ptr<ImageWriter>
CreatePicture([[maybe_unused]] Format format, const Image & header, const OutputFile & file, std::uint64_t memoryBytes)
{
#if CUDASEG_WITH_GDAL
  if (format == Format::Tiff)
  {
    return Gdal().createTiff(header, file);
  }
#endif
  return CreatePng(header, file, memoryBytes);
}

class SliceWriter : public ImageWriter
{
public:
  SliceWriter(Format format, Image header, OutputFile folder, NamePattern names, std::uint64_t memoryBytes)
    : m_Format(format)
    , m_Slice(std::move(header))
    , m_LayersInSlice(m_Slice.geometry.LayerCount() / m_Slice.geometry.size[2])
    , m_Folder(std::move(folder))
    , m_Names(std::move(names))
    , m_MemoryBytes(memoryBytes)
  {
    m_Slice.geometry.dimension = 2;
    m_Slice.geometry.size[2] = 1;
    m_Slice.geometry.isPlaced = false;
  }

  void
  Append(const Image & slab) override
  {
    for (std::size_t i = 0; i < slab.Depth(); ++i)
    {
      if (m_Layers % m_LayersInSlice == 0)
      {
        const std::string name = m_Names[m_Layers / m_LayersInSlice];
        OutputFile        file{ m_Folder.name / name, m_Folder.staged / name };
        file.software = SliceSoftware;
        m_Writer = CreatePicture(m_Format, m_Slice, file, m_MemoryBytes);
      }
      m_Writer->Append(slab.Part(i, 1));
      if (++m_Layers % m_LayersInSlice == 0)
      {
        m_Writer->Close();
      }
    }
  }

  void
  Close() override
  {}

private:
  Format                       m_Format;
  Image                        m_Slice;
  std::size_t                  m_LayersInSlice;
  OutputFile                   m_Folder;
  NamePattern                  m_Names;
  std::uint64_t                m_MemoryBytes;
  std::size_t                  m_Layers = 0;
  std::unique_ptr<ImageWriter> m_Writer;
};

} // namespace

ImageOutput::ImageOutput(fs::path path, const std::string & role, bool compress, OutputFiles & files)
  : m_Path(std::move(path))
  , m_Format(OutputFormat(m_Path))
  , m_Compress(compress)
  , m_Files(files)
{
  const std::string name = m_Path.filename().string();
  if ((m_Format.format == Format::Png || m_Format.format == Format::Tiff) && name.find(NumberMark) != std::string::npos)
  {
    m_Folder = m_Path.has_parent_path() ? m_Path.parent_path() : ".";
    files.DeclareFolder(
      m_Folder,
      role,
      [names = NamePattern(name)](const std::string & file) { return names.Matches(file); },
      [format = m_Format.format](const fs::path & file) { return IsMarkedSlice(file, format); });
    return;
  }
  if (HasExtension(m_Path, ".mhd") || HasExtension(m_Path, ".nhdr"))
  {
    const fs::path plain = DataFileFor(m_Path, ".raw");
    const fs::path packed = DataFileFor(m_Path, m_Format.format == Format::Nrrd ? ".raw.gz" : ".zraw");
    const auto     isEarlier = [header = m_Path](const fs::path & file) { return IsMarkedDataFile(file, header); };
    m_DataPath = compress ? packed : plain;
    files.DeclareSideFile(m_DataPath, role + "'s data file", isEarlier);
    // Once its header is replaced, nothing would show whose the earlier data file is.
    if (const fs::path & other = compress ? plain : packed; isEarlier(other))
    {
      files.DeclareObsolete(other, role, isEarlier);
    }
  }
  files.Declare(m_Path, role);
#if CUDASEG_WITH_GDAL
  if (m_Format.format == Format::Tiff)
  {
    // GDAL would take an earlier file's CRS, statistics, overviews and mask for the new one's.
    const auto isCache = [tiff = m_Path](const fs::path & file) { return fs::exists(tiff) && Gdal().isCache(file); };
    for (const char * ending : { ".aux.xml", ".ovr", ".msk" })
    {
      files.DeclareObsolete(m_Path.string() + ending, role, isCache);
    }
  }
#endif
}

void
ImageOutput::CheckGeometry(const Geometry & geometry, Notes & notes) const
{
  const Format      format = m_Format.format;
  const bool        isFolder = IsFolder();
  const std::string name(isFolder ? "a folder of slices" : m_Format.name);
  const std::size_t longest = *std::max_element(geometry.size.begin(), geometry.size.end());
  if ((format == Format::Png && !isFolder && geometry.size[2] > 1) ||
      (format == Format::Nifti && longest > LongestNiftiAxis))
  {
    throw InputError(name + " cannot hold an image of " + geometry.SizeText() + " voxels; write .mha or .nrrd");
  }

  if (geometry.geoReference)
  {
    if (format != Format::Tiff)
    {
      notes.push_back(name + " cannot hold a coordinate reference system; write .tif to keep it");
    }
#if CUDASEG_WITH_GDAL
    else if (!Gdal().fitsGeoTiff(geometry.geoReference->crs))
    {
      notes.emplace_back("GeoTIFF has no keys for the input's coordinate reference system, so the output lacks it; "
                         "assign it with gdal_edit -a_srs");
    }
#endif
    return;
  }
  const bool dropsOrigin = format == Format::Png || isFolder;
  const bool dropsAxes = dropsOrigin || format == Format::Vtk || (format == Format::Mrc && !MrcHoldsAxes(geometry));
  if ((dropsAxes && !geometry.HasDefaultAxes()) || (dropsOrigin && !geometry.HasDefaultOrigin()))
  {
    notes.push_back(name +
                    " cannot hold the input's position and direction; write .nii.gz, .mha or .nrrd to keep them");
  }
  else if (format == Format::Tiff && !(geometry.HasDefaultAxes() && geometry.HasDefaultOrigin()))
  {
    notes.emplace_back("TIFF has no standard place for the input's origin and direction; only cudaseg reads them back");
  }
  if (geometry.unit && geometry.unit->millimetres != 1 && format != Format::Tiff && format != Format::Nrrd &&
      format != Format::Nifti && format != Format::Mrc)
  {
    notes.push_back(name + " cannot hold a unit; its spacing is in " + std::string(geometry.unit->symbol));
  }
  if (isFolder && geometry.size[2] > 1 && geometry.spacing[2] != 1)
  {
    notes.push_back(name + " cannot hold the distance between them, " + FormatRounded(geometry.spacing[2]));
  }
}

std::unique_ptr<ImageWriter>
ImageOutput::Create(const Image &       header,
                    std::uint64_t       memoryBytes,
                    TiffLayout          layout,
                    const std::string & fields) const
{
  const Format format = m_Format.format;
  if (IsFolder())
  {
    return std::make_unique<SliceWriter>(
      format, header, m_Files.Stage(m_Folder), NamePattern(m_Path.filename().string()), memoryBytes);
  }
  // HDF5 resolves a file's real path.
  OutputFile file = m_Files.Stage(m_Path, format == Format::Hdf5 || layout == TiffLayout::Cloud);
  RawFormat  raw;
  switch (format)
  {
    case Format::Nifti:
      raw.header = [=](std::uint64_t) { return NiftiHeader(header); };
      raw.isHeaderCompressed = HasExtension(m_Path, ".gz");
      raw.compression = raw.isHeaderCompressed ? std::optional(DeflateWrapper::Gzip) : std::nullopt;
      break;
    case Format::MetaImage:
      raw.header = [header, this](std::uint64_t bytes) {
        return MetaImageHeader(header, m_DataPath, m_Compress ? std::optional(bytes) : std::nullopt);
      };
      raw.compression = m_Compress ? std::optional(DeflateWrapper::Zlib) : std::nullopt;
      break;
    case Format::Nrrd:
      raw.header = [header, fields, this](std::uint64_t) {
        std::string text = NrrdHeader(header, m_DataPath, m_Compress);
        // An empty line ends a header that samples follow.
        text.insert(text.size() - (m_DataPath.empty() ? 1 : 0), fields);
        return text;
      };
      raw.compression = m_Compress ? std::optional(DeflateWrapper::Gzip) : std::nullopt;
      break;
    case Format::Vtk:
      raw.header = [=](std::uint64_t) { return VtkHeader(header); };
      raw.isSwapped = !HostIsBigEndian();
      break;
    case Format::Mrc:
      return CreateMrc(header, file);
    case Format::Hdf5:
      return CreateHdf5(header, file);
#if CUDASEG_WITH_GDAL
    case Format::Tiff:
      return layout == TiffLayout::Cloud   ? Gdal().createCloudTiff(header, file)
             : layout == TiffLayout::Tiles ? Gdal().createTiledTiff(header, file)
                                           : Gdal().createTiff(header, file);
#endif
    default:
      return CreatePicture(format, header, file, memoryBytes);
  }
  if (!m_DataPath.empty())
  {
    raw.header = [plain = raw.header, format](std::uint64_t bytes) { return MarkHeader(plain(bytes), format, bytes); };
    raw.headerFile = file;
    file = m_Files.Stage(m_DataPath);
  }
  return CreateRaw(std::move(raw), file, memoryBytes);
}

} // namespace cudaseg::app
