// SPDX-License-Identifier: Apache-2.0
#include "io/tiff/tiff_stack.h"

#include "common/error.h"
#include "common/text.h"
#include "io/claims.h"
#include "io/image_reader.h"
#include "io/tiff/tiff_ome.h"
#include "io/tiff/tiff_programs.h"

namespace cudaseg::app
{
namespace
{

double
AreaOf(const TiffDirectory & page)
{
  return static_cast<double>(page.width) * page.height;
}

/** Keeps the largest pages. Much smaller ones are thumbnails, pyramid levels, or a slide's label and photograph. */
TiffDirectories
ChoosePages(const TiffDirectories & directories, Notes & notes)
{
  const auto rank = [](const auto & page) { return std::pair(page->isPage, AreaOf(*page)); };
  const auto largest = *std::max_element(
    directories.begin(), directories.end(), [&](const auto & a, const auto & b) { return rank(a) < rank(b); });
  TiffDirectories pages;
  double          smallerArea = 0;
  for (const auto & page : directories)
  {
    if (page->isPage != largest->isPage)
    {
      continue;
    }
    if (AreAlike(*page, *largest))
    {
      pages.push_back(page);
    }
    else if (2 * AreaOf(*page) > AreaOf(*largest))
    {
      throw InputError(
        "the pages of " + Quote(page->path) +
        " differ in size or type, so they are not one image; save the ones that are meant by themselves");
    }
    else
    {
      smallerArea += AreaOf(*page);
    }
  }
  if (smallerArea > AreaOf(*largest) * static_cast<double>(pages.size()))
  {
    throw InputError(Quote(largest->path) + " holds several images, and the one with the largest pages is less than " +
                     "half of the file; save the one that is meant by itself");
  }
  if (smallerArea > 0)
  {
    notes.push_back(Quote(largest->path) + " also holds smaller pictures, such as thumbnails, which are left out");
  }
  return pages;
}

/** ImageJ past 4 GB, MetaMorph and tifffile may write one directory, and then all the planes in a row. */
TiffStack
ArrangeRawPlanes(const TiffAxes & axes, const std::shared_ptr<const TiffDirectory> & page, const ReadOptions & options)
{
  RequireRoomFor(axes.PlaneCount() * AreaOf(*page) * page->samples * page->bits / 8, page->path, 1);
  TiffStack stack = ArrangePlanes(axes, options, [&](std::size_t index) { return TiffPlane{ page, index }; });
  stack.isRaw = true;
  return stack;
}

TiffStack
ArrangePages(const TiffAxes & axes, const TiffDirectories & pages, const ReadOptions & options)
{
  const TiffDirectory & first = *pages.front();
  const double          stored = static_cast<double>(pages.size()) * first.depth;
  if (axes.PlaneCount() > stored && stored == 1 && first.rawOffset)
  {
    return ArrangeRawPlanes(axes, pages.front(), options);
  }
  if (axes.PlaneCount() != stored)
  {
    throw InputError(Quote(first.path) + " describes " + FormatNumber(axes.PlaneCount()) +
                     " planes, but its pages hold " + FormatNumber(stored) +
                     "; save the whole image again, as OME-TIFF or NRRD");
  }
  // Each slice of a volumetric page takes some room, so a false depth is refused before the planes are listed.
  RequireRoomFor(first.depth, first.path, BestDeflateRatio);
  TiffStack stack = ArrangePlanes(
    axes, options, [&](std::size_t index) { return TiffPlane{ pages[index / first.depth], index % first.depth }; });
  stack.isRaw = first.depth > 1 && first.rawOffset;
  return stack;
}

} // namespace

double
TiffAxes::Stride(char axis) const
{
  double stride = 1;
  for (const char faster : order.substr(0, order.find(axis)))
  {
    stride *= faster == 'C' ? channels : faster == 'Z' ? slices : faster == 'T' ? times : 1;
  }
  return stride;
}

std::optional<double>
TiffAxes::ChooseTime(const ReadOptions & options) const
{
  // A further image, such as a mask, is checked against the size of the main one.
  if (slices == 1 && !options.time &&
      (options.spacing.size() == 3 || options.isFurtherImage || options.stacksTimePoints))
  {
    return std::nullopt;
  }
  return static_cast<double>(TimeIndex(options.time, static_cast<std::size_t>(times)));
}

double
ParseCount(std::string_view text)
{
  return std::max<std::uint32_t>(ParseNumber<std::uint32_t>(OneLine(text)).value_or(1), 1);
}

TiffStack
ArrangePlanes(const TiffAxes & axes, const ReadOptions & options, const std::function<TiffPlane(std::size_t)> & plane)
{
  const auto stride = [&](char axis) { return static_cast<std::size_t>(axes.Stride(axis)); };
  const auto time = axes.ChooseTime(options);
  if (time && !options.time && axes.slices == 1 && axes.times > 1)
  {
    throw InputError(Quote(plane(0).page->path) + " has " + FormatNumber(axes.times) +
                     " time points; choose one with --time or, if they are really the slices of a volume, give " +
                     "--spacing X,Y,Z");
  }
  const auto start = static_cast<std::size_t>(time.value_or(0)) * stride('T');
  const auto sliceCount = static_cast<std::size_t>(time ? axes.slices : axes.times);
  const auto sliceStride = stride(time ? 'Z' : 'T');
  TiffStack  stack;
  stack.timePoints = time ? static_cast<std::size_t>(axes.times) : 1;
  for (std::size_t c = 0; c < static_cast<std::size_t>(axes.channels); ++c)
  {
    std::vector<TiffPlane> & slices = stack.channels.emplace_back();
    for (std::size_t z = 0; z < sliceCount; ++z)
    {
      slices.push_back(plane(start + c * stride('C') + z * sliceStride));
    }
  }
  return stack;
}

TiffStack
FindTiffStack(const TiffDirectories & directories, const ReadOptions & options, Notes & notes)
{
  if (auto stack = FindOmeStack(directories, options, notes))
  {
    return *std::move(stack);
  }
  const TiffDirectories pages = ChoosePages(directories, notes);
  TiffContents          contents = DescribeTiffContents(pages);
  TiffStack             stack = ArrangePages(contents.axes, pages, options);
  stack.bandNames = std::move(contents.bandNames);
  stack.calibration = contents.calibration;
  return stack;
}

} // namespace cudaseg::app
