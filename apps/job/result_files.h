// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "job/viewer_files.h"

namespace cudaseg::app
{

/** The files for one set of labels. Each step refuses what they could not hold, as soon as that is known. */
struct ResultFiles
{
  /** Declares them, with `nameSuffix` before each extension. */
  ResultFiles(const JobOptions & options, std::string nameSuffix, OutputFiles & files);

  /** `header` is of the values that are segmented, and `stored` is their type in the file. */
  void
  CheckInput(const Image & header, SampleType stored, Notes & notes) const;

  void
  CheckLabels(std::uint64_t count, std::uint64_t largest) const;

  /** How the labels are laid out if they go to a TIFF. */
  TiffLayout
  LayoutFor(const Geometry & geometry, bool isSlide) const;

  /** What the writer of the labels holds for tiles. */
  double
  TileRowBytes(const Geometry & geometry, bool isSlide) const;

  std::string                  suffix;
  std::filesystem::path        output;
  std::filesystem::path        preview;
  std::filesystem::path        table;
  std::filesystem::path        tableSchema; /**< Only a Slicer module writes one. */
  ImageOutput                  labels;
  SampleType                   labelType;
  std::optional<ImageOutput>   mean;
  ViewerFiles                  viewers;
  std::optional<PolygonOutput> polygons;
  bool                         isForItkSnap;
};

/** The type in which `output` holds the means of such an image. */
SampleType
MeanType(const ImageOutput & output, const Image & header, SampleType stored);

} // namespace cudaseg::app
