// SPDX-License-Identifier: Apache-2.0
#include "io/tiff/tiff_ome.h"

#include "common/error.h"
#include "common/text.h"
#include "io/bytes/file_bytes.h"
#include "io/claims.h"
#include "io/tiff/tiff_programs.h"

#include <cmath>
#include <map>
#include <set>

namespace cudaseg::app
{
namespace
{
using Node = const CPLXMLNode *;

std::string
Value(Node node, const std::string & name, const char * otherwise = "")
{
  return CPLGetXMLValue(node, name.c_str(), otherwise);
}

double
Count(Node node, const char * name)
{
  return ParseCount(Value(node, name));
}

std::optional<std::uint32_t>
Index(Node node, const char * name)
{
  return ParseNumber<std::uint32_t>(OneLine(Value(node, name)));
}

/** The elements of this name that are children of `parent`. */
std::vector<Node>
ChildElements(Node parent, std::string_view name)
{
  std::vector<Node> elements;
  for (Node child = parent->psChild; child != nullptr; child = child->psNext)
  {
    if (child->eType == CXT_Element && child->pszValue == name)
    {
      elements.push_back(child);
    }
  }
  return elements;
}

/** The metadata that `BinaryOnly` points to, which is a companion file of XML or another OME-TIFF. */
CPLXMLTreeCloser
ReadMetadataFile(const fs::path & file, const fs::path & path)
{
  if (std::error_code ignored; !fs::is_regular_file(file, ignored))
  {
    throw InputError(Quote(path) + " keeps its OME metadata in " + Quote(file) +
                     ", which is missing; keep the files of one image together");
  }
  const std::string start = ReadBytes(file, 0, 2);
  CPLXMLTreeCloser  tree = ParseDescription(start == "II" || start == "MM" ? ListTiffDirectories(file)[0]->description
                                                                           : ReadBytes(file, 0, fs::file_size(file)));
  if (CPLGetXMLNode(tree.get(), "=OME") == nullptr)
  {
    throw DamagedFile(file, "it holds no valid OME-XML");
  }
  return tree;
}

/** The `Pixels` of each image. */
std::vector<Node>
ListImages(Node root)
{
  std::vector<Node> images = ChildElements(root, "Pixels");
  for (const Node image : ChildElements(root, "Image"))
  {
    const std::vector<Node> pixels = ChildElements(image, "Pixels");
    images.insert(images.end(), pixels.begin(), pixels.end());
  }
  return images;
}

/** SizeC counts samples, and a page may hold several. */
TiffAxes
AxesOf(Node pixels, const TiffDirectory & page)
{
  const double samples =
    Index(pixels, "Channel.SamplesPerPixel") ? Count(pixels, "Channel.SamplesPerPixel") : page.samples;
  const std::string order = Value(pixels, "DimensionOrder", "XYCZT");
  const TiffAxes    axes{
    std::ceil(Count(pixels, "SizeC") / samples), Count(pixels, "SizeZ"), Count(pixels, "SizeT"), order
  };
  constexpr std::string_view Letters = "XYCZT";
  if (!std::is_permutation(order.begin(), order.end(), Letters.begin(), Letters.end()) ||
      axes.PlaneCount() > static_cast<double>(MostVoxels))
  {
    throw DamagedFile(page.path, "its OME-XML gives invalid axes");
  }
  return axes;
}

/** Each axis may have a unit of its own. All take that of x. */
std::optional<TiffCalibration>
CalibrationOf(Node pixels, const fs::path & path)
{
  TiffCalibration calibration;
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    const std::string name = std::string("PhysicalSize") + "XYZ"[axis];
    const std::string text = OneLine(Value(pixels, name));
    const auto        size = text.empty() ? 0 : ParseNumber<double>(text);
    const auto        unit = ParseLengthUnit(Value(pixels, name + "Unit", "um"));
    if (!size)
    {
      throw InputError(Quote(path).append(" has ").append(name).append("=\"").append(text).append(
        "\" in its OME-XML, which is not a number; correct it"));
    }
    calibration.unit = axis == 0 ? unit : calibration.unit;
    // A length in pixels cannot be compared with one in microns.
    if (unit.has_value() == calibration.unit.has_value())
    {
      calibration.spacing[axis] =
        *size * (unit && calibration.unit ? unit->millimetres / calibration.unit->millimetres : 1);
    }
  }
  return calibration.spacing[0] > 0 ? std::optional(calibration) : std::nullopt;
}

/** Finds the page of each plane that the `TiffData` elements of an image name. */
class PlaneFinder
{
public:
  /** `uuid` is that of the file with these directories. */
  PlaneFinder(const TiffDirectories & directories, std::string uuid)
    : m_Path(directories.front()->path)
    , m_Uuid(std::move(uuid))
    , m_Files{ { m_Path, directories } }
  {}

  /** Opens only the files that may hold planes of the time point `time`, or of any if there is none. */
  void
  Follow(const std::vector<Node> & elements, const TiffAxes & axes, std::optional<double> time)
  {
    std::set<std::string> names;
    for (const Node element : elements)
    {
      names.insert(Value(element, "UUID.FileName"));
    }
    for (const Node element : elements)
    {
      const fs::path file = FileOf(element, names.size() == 1);
      const auto     firstPage = Index(element, "IFD");
      const auto     stated = Index(element, "PlaneCount").value_or(firstPage ? 1 : 0); // 0 stands for all the pages.
      const auto     start = [&](const char * name) { return static_cast<double>(Index(element, name).value_or(0)); };
      if (std::error_code ignored; !fs::is_regular_file(file, ignored))
      {
        m_Missing = m_Missing.empty() || start("FirstT") == time ? file : m_Missing;
        continue;
      }
      TiffDirectories & pages = m_Files[file];
      if ((stated == 1 && time && start("FirstT") != time) || start("FirstC") >= axes.channels ||
          start("FirstZ") >= axes.slices || start("FirstT") >= axes.times)
      {
        continue;
      }
      if (pages.empty())
      {
        pages = ListTiffDirectories(file, false);
      }
      const double plane =
        start("FirstC") * axes.Stride('C') + start("FirstZ") * axes.Stride('Z') + start("FirstT") * axes.Stride('T');
      Add(pages, firstPage.value_or(0), stated > 0 ? stated : pages.size(), static_cast<std::size_t>(plane));
    }
  }

  /** `count` pages from `firstPage` on hold the planes from `firstPlane` on. */
  void
  Add(const TiffDirectories & pages, std::size_t firstPage, std::size_t count, std::size_t firstPlane)
  {
    for (std::size_t i = 0; i < count && firstPage + i < pages.size(); ++i)
    {
      m_Planes[firstPlane + i] = pages[firstPage + i];
    }
  }

  TiffPlane
  Get(std::size_t plane) const
  {
    if (const auto found = m_Planes.find(plane); found != m_Planes.end())
    {
      return { found->second };
    }
    throw InputError(m_Missing.empty() ? Quote(m_Path) + " has no page for plane " + FormatNumber(plane + 1) +
                                           " of its OME-XML; save the whole image again"
                                       : Quote(m_Path) + " is part of an image that goes on in " + Quote(m_Missing) +
                                           ", which is missing; keep the files of one image together");
  }

  std::vector<fs::path>
  OtherFiles() const
  {
    std::vector<fs::path> files;
    for (const auto & [file, pages] : m_Files)
    {
      if (file != m_Path)
      {
        files.push_back(file);
      }
    }
    return files;
  }

private:
  /** A file that has been renamed is known by its UUID or, if it has none, by being the only one. */
  fs::path
  FileOf(Node element, bool isOnlyFile) const
  {
    const std::string name = Value(element, "UUID.FileName");
    const std::string uuid = OneLine(Value(element, "UUID"));
    const bool        isOwn = uuid.empty() || m_Uuid.empty() ? isOnlyFile || name.empty() : uuid == m_Uuid;
    return isOwn ? m_Path : m_Path.parent_path() / (name.empty() ? uuid : name);
  }

  fs::path                                                    m_Path;
  std::string                                                 m_Uuid;
  std::map<fs::path, TiffDirectories>                         m_Files;
  std::map<std::size_t, std::shared_ptr<const TiffDirectory>> m_Planes;
  fs::path                                                    m_Missing;
};

/** The images that have a plane in this file. The metadata of a plate lists those of all its files. */
std::vector<Node>
KeepOwnImages(const std::vector<Node> & images, const std::string & uuid, const fs::path & path)
{
  std::vector<Node> own;
  std::copy_if(images.begin(), images.end(), std::back_inserter(own), [&](Node pixels) {
    const std::vector<Node> elements = ChildElements(pixels, "TiffData");
    return elements.empty() || std::any_of(elements.begin(), elements.end(), [&](Node element) {
             const std::string name = Value(element, "UUID.FileName");
             return name.empty() || name == path.filename() ||
                    (!uuid.empty() && OneLine(Value(element, "UUID")) == uuid);
           });
  });
  return own.empty() ? images : own;
}

double
AreaOf(Node pixels)
{
  return Count(pixels, "SizeX") * Count(pixels, "SizeY");
}

/** Whether `other` can be a thumbnail or a pyramid level of `main`, or a slide's label, rather than another field. */
bool
IsAccessory(Node other, Node main)
{
  const auto voxels = [](Node pixels) { return AreaOf(pixels) * Count(pixels, "SizeZ") * Count(pixels, "SizeT"); };
  const auto pixel = [](Node pixels) {
    return std::pair(Value(pixels, "PhysicalSizeX"), Value(pixels, "PhysicalSizeXUnit"));
  };
  const bool hasSamePixel = !pixel(main).first.empty() && pixel(other) == pixel(main);
  return 2 * AreaOf(other) <= AreaOf(main) && 2 * voxels(other) <= voxels(main) && !hasSamePixel;
}

/** Chooses the image with the largest slices. It refuses a file whose other images are more than thumbnails. */
std::vector<Node>::const_iterator
ChooseImage(const std::vector<Node> & images, const fs::path & path, Notes & notes)
{
  const auto chosen =
    std::max_element(images.begin(), images.end(), [](Node a, Node b) { return AreaOf(a) < AreaOf(b); });
  if (!std::all_of(
        images.begin(), images.end(), [&](Node other) { return other == *chosen || IsAccessory(other, *chosen); }))
  {
    throw InputError(Quote(path) + " holds several images (" + FormatNumber(images.size()) +
                     " series, such as stage positions); save the one that is meant by itself, for example with " +
                     "bfconvert -series N");
  }
  if (images.size() > 1)
  {
    notes.push_back(Quote(path) + " also holds smaller pictures, such as thumbnails, which are left out");
  }
  return chosen;
}

} // namespace

std::optional<TiffStack>
FindOmeStack(const TiffDirectories & directories, const ReadOptions & options, Notes & notes)
{
  const TiffDirectory & first = *directories.front();
  CPLXMLTreeCloser      tree = ParseDescription(first.description);
  Node                  root = CPLGetXMLNode(tree.get(), "=OME");
  if (root == nullptr)
  {
    if (!tree && first.description.find("<OME") != std::string::npos)
    {
      throw DamagedFile(first.path, "its OME-XML is not well formed");
    }
    return std::nullopt;
  }
  const std::string uuid = Value(root, "UUID");
  fs::path          metadataFile;
  if (const std::string name = Value(root, "BinaryOnly.MetadataFile"); !name.empty())
  {
    metadataFile = first.path.parent_path() / name;
    tree = ReadMetadataFile(metadataFile, first.path);
    root = CPLGetXMLNode(tree.get(), "=OME");
  }
  const std::vector<Node> images = KeepOwnImages(ListImages(root), uuid, first.path);
  if (images.empty())
  {
    return std::nullopt;
  }
  const auto     chosen = ChooseImage(images, first.path, notes);
  const TiffAxes axes = AxesOf(*chosen, first);
  PlaneFinder    finder(directories, uuid);
  if (const std::vector<Node> elements = ChildElements(*chosen, "TiffData"); !elements.empty())
  {
    finder.Follow(elements, axes, axes.ChooseTime(options));
  }
  else
  {
    std::size_t earlier = 0;
    std::for_each(images.begin(), chosen, [&](Node image) {
      earlier += static_cast<std::size_t>(AxesOf(image, first).PlaneCount());
    });
    finder.Add(directories, earlier, directories.size(), 0);
  }
  TiffStack stack = ArrangePlanes(axes, options, [&](std::size_t plane) { return finder.Get(plane); });
  stack.calibration = CalibrationOf(*chosen, first.path);
  stack.files = finder.OtherFiles();
  if (!metadataFile.empty())
  {
    stack.files.push_back(metadataFile);
  }
  for (const Node channel : ChildElements(*chosen, "Channel"))
  {
    stack.bandNames.push_back(Value(channel, "Name"));
  }
  return stack;
}

std::string
DescribeAsOme(const Image & header)
{
  if (header.type == SampleType::Int64 || header.type == SampleType::UInt64)
  {
    throw InputError("OME-TIFF cannot hold integers of 64 bits; write .tif or .nrrd, or choose a narrower type");
  }
  const Geometry & geometry = header.geometry;
  std::string      attributes;
  const auto       add = [&](const std::string & name, const std::string & value) {
    attributes += ' ' + name + "=\"" + value + '"';
  };
  add("Type",
      header.type == SampleType::Float32   ? "float"
      : header.type == SampleType::Float64 ? "double"
                                           : NameOf(header.type));
  for (unsigned axis = 0; axis < 3; ++axis)
  {
    add(std::string("Size") + "XYZ"[axis], FormatNumber(geometry.size[axis]));
  }
  add("SizeC", FormatNumber(header.bands));
  add("SizeT", "1");

  // A TIFF's description must be ASCII. The spacing of a map may be in degrees, which OME lacks.
  const std::map<std::string_view, std::string_view> omeSymbols{ { "um", "&#181;m" },
                                                                 { "angstrom", "&#197;" },
                                                                 { "inch", "in" } };
  const std::string_view                             symbol = geometry.unit ? geometry.unit->symbol : "mm";
  const bool isCalibrated = !geometry.geoReference && (geometry.unit || geometry.spacing != Geometry{}.spacing);
  for (unsigned axis = 0; isCalibrated && axis < geometry.dimension; ++axis)
  {
    const std::string name = std::string("PhysicalSize") + "XYZ"[axis];
    add(name, FormatNumber(geometry.spacing[axis]));
    add(name + "Unit", std::string(omeSymbols.count(symbol) > 0 ? omeSymbols.at(symbol) : symbol));
  }
  return R"(<?xml version="1.0" encoding="UTF-8"?>)"
         R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" Creator="cudaseg")"
         R"( xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance")"
         R"( xsi:schemaLocation="http://www.openmicroscopy.org/Schemas/OME/2016-06)"
         R"( http://www.openmicroscopy.org/Schemas/OME/2016-06/ome.xsd">)"
         R"(<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Interleaved="false")" +
         attributes + R"(><Channel ID="Channel:0:0" SamplesPerPixel=")" + FormatNumber(header.bands) +
         R"("/><TiffData IFD="0" PlaneCount=")" + FormatNumber(geometry.size[2]) + R"("/></Pixels></Image></OME>)";
}

} // namespace cudaseg::app
