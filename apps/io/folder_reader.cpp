// SPDX-License-Identifier: Apache-2.0
#include "io/folder_reader.h"

#include "common/error.h"
#include "common/text.h"
#include "io/dicom/dicom_plugin.h"
#include "io/formats.h"

#include <map>
#include <set>

namespace cudaseg::app
{
namespace
{

/** Runs of digits compare by value, so that z9 comes before z10, and letters without regard to case. */
std::string
NaturalKey(const fs::path & path)
{
  constexpr auto    Digits = "0123456789";
  constexpr auto    LongestNumber = std::size_t{ 255 };
  const std::string name = ToLower(path.filename().string());
  std::string       key;
  for (std::size_t at = 0; at < name.size();)
  {
    const std::size_t digits = std::min(name.find_first_not_of(Digits, at), name.size()) - at;
    const std::size_t length = std::max<std::size_t>(digits, 1);
    key.append(digits > 0 && digits < LongestNumber ? LongestNumber - digits : 0, '0').append(name, at, length);
    at += length;
  }
  return key;
}

ImageReader
OpenPictures(const fs::path & folder, const std::vector<fs::path> & files, const FileOpener & open, Notes & notes)
{
  std::multimap<std::string, fs::path> ordered;
  for (const fs::path & file : files)
  {
    ordered.emplace(NaturalKey(file), file);
  }
  std::vector<ImageReader> slices;
  Notes                    repeated;
  for (const auto & [key, file] : ordered)
  {
    slices.push_back(open(file, slices.empty() ? notes : repeated));
    // Any one file of an OME-TIFF in several files gives the whole image.
    const std::set<fs::path> parts(slices.back().files.begin(), slices.back().files.end());
    const auto               isPart = [&](const fs::path & other) { return other == file || parts.count(other) > 0; };
    if (const std::size_t count = parts.empty() ? 1 : std::count_if(files.begin(), files.end(), isPart); count > 1)
    {
      if (count < files.size())
      {
        throw InputError(Quote(folder) + " holds an image in several files, and other pictures too; name one file of " +
                         "the image, such as " + Quote(file));
      }
      slices.back().files.insert(slices.back().files.begin(), file);
      return slices.back();
    }
    slices.back().files = { file };
    const Image & slice = slices.back().header;
    if (files.size() > 1 && (slice.geometry.size[2] > 1 || !HaveSameLayout(slice, slices.front().header) ||
                             slices.back().timePoints != slices.front().timePoints))
    {
      throw InputError("the files in " + Quote(folder) + " are not single slices of one size and type (see " +
                       Quote(file.filename()) + "); keep only those of one volume in the folder");
    }
  }
  if (slices.size() == 1)
  {
    return slices.front();
  }
  Image volume = slices.front().header;
  volume.geometry.dimension = 3;
  volume.geometry.size[2] = slices.size();
  // A slice that was saved from a stack, as by ImageJ, may still have the stack's spacing. A bare 1 is a default.
  Geometry & grid = volume.geometry;
  grid.hasSliceSpacing = grid.hasSliceSpacing && (grid.unit || grid.spacing[2] != 1);
  notes.push_back("stacking the " + FormatNumber(slices.size()) + " slices in " + Quote(folder) + " by name, from " +
                  Quote(slices.front().files[0].filename()) + " to " + Quote(slices.back().files[0].filename()));
  const ImageReader first = slices.front();
  ImageReader       reader = Stack(volume, std::move(slices));
  reader.bandNames = first.bandNames;
  reader.timePoints = first.timePoints;
  reader.storesAlpha = first.storesAlpha;
  reader.isTurned = first.isTurned;
  return reader;
}

} // namespace

ImageReader
OpenFolder(const fs::path & folder, const FileOpener & open, const ReadOptions & options, Notes & notes)
{
  std::vector<fs::path> dicom;
  std::vector<fs::path> pictures;
  std::vector<fs::path> others;
  std::error_code       error;
  for (const fs::path & path : std::set<fs::path>(fs::directory_iterator(folder, error), {}))
  {
    if (path.filename().string()[0] == '.' || fs::is_directory(path))
    {
      continue;
    }
    if (HasAnyExtension(path, { ".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".jp2" }))
    {
      pictures.push_back(path);
    }
    else if (fs::is_regular_file(path))
    {
      (IsDicomFile(path) ? dicom : others).push_back(path);
    }
  }
  if (dicom.empty() && pictures.empty())
  {
    // From any one of these, ITK finds the rest of the volume.
    constexpr std::array Scanners{ Format::Bruker, Format::Ge4, Format::Ge5, Format::GeAdw, Format::Siemens };
    for (const fs::path & path : others)
    {
      if (std::count(Scanners.begin(), Scanners.end(), DetectFormat(path)) > 0)
      {
        return open(path, notes);
      }
    }
    throw InputError(Quote(folder) + " is a folder with no " + (error ? "readable " : "") +
                     "DICOM files or pictures; name an image file, or the folder that directly holds the slices");
  }
  return dicom.empty() ? OpenPictures(folder, pictures, open, notes)
                       : Dicom().openSeries(folder, dicom, options, notes);
}

} // namespace cudaseg::app
