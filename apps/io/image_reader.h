// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "image/image.h"

#include <filesystem>
#include <functional>

namespace cudaseg::app
{

/** What the samples of a file stand for. */
struct ReadOptions
{
  bool ignoresAlpha = false; /**< A band that the file calls alpha is one like the others. */
  bool keepsIndices = false; /**< A colour palette is not applied, so its indices are the values. A grey one is. */
  std::filesystem::path scratch{}; /**< Empty for the default folder. */

  /** Which time point to read, from 1. A reader that finds several gives this one, or else the first. */
  std::optional<unsigned> time{};

  // OpenImage applies the rest, so readers need not.
  std::vector<std::string> channels{}; /**< The bands to keep, each by its number from 1 or its name. Empty for all. */
  std::vector<double>      spacing{};  /**< Two or three lengths that replace the file's own. */

  /** The slices are the frames of a video. Unless `time` picks one, the time points of a 2D image become its slices. */
  bool stacksTimePoints = false;

  /** The file goes with another image, so it may have only one time point or channel whichever is chosen. */
  bool isFurtherImage = false;
};

/** An image that is decoded a slab at a time, from its first layer to its last. */
struct ImageReader
{
  Image header;

  /** Decodes `count` layers into a new slab. `first` is where the last call ended, or 0 to start again. Damage that
   * only a checksum shows is reported with the last layer. */
  std::function<Image(std::size_t first, std::size_t count)> read;

  std::size_t granule = 1;         /**< Every slab but the last must have a multiple of this many layers. */
  std::size_t spareVoxelBytes = 0; /**< What `read` holds for each voxel of a slab, beside the slab. */
  bool        isPipe = false;      /**< It cannot start again. */
  bool        storesAlpha = true;  /**< Otherwise any alpha was made from a mask or a palette. */
  bool        isTurned = false;    /**< The pixels are turned or mirrored, as the file's orientation asks. */
  bool        usesLibrary = true;  /**< `read` calls a third-party codec. */

  /** What the file calls each band. Empty if it names none. */
  std::vector<std::string> bandNames;

  /** What the values stand for, if they were drawn from features whose ids they cannot be. */
  std::shared_ptr<const LabelIds> ids;

  /** The number of time points in the file. OpenImage refuses several unless ReadOptions::time picks one of them. */
  std::size_t timePoints = 1;

  /** The file's own geometry, if ReadOptions::spacing has changed that of the header. */
  std::optional<Geometry> statedGeometry;

  /** The files that it reads, other than the one that the user named. */
  std::vector<std::filesystem::path> files;

  /** Passes each slab through `change`, which is given a slab of no layers to find the new header. */
  void
  Transform(const std::function<Image(Image)> & change);

  /** Lets a pipe start again, by keeping its slabs in a scratch file. */
  void
  Spool(const std::filesystem::path & scratch);
};

/** Builds the volume that `header` describes from a reader for each slice. Slices are cast to its type. */
ImageReader
Stack(const Image & header, std::vector<ImageReader> slices);

/** One image from a reader for each band. All have the same layout, with one band. */
ImageReader
Interleave(std::vector<ImageReader> bands);

/** Whether two headers agree in size, type and bands. */
bool
HaveSameLayout(const Image & a, const Image & b);

/** The index, from 0, of the time point that ReadOptions::time picks among `count`. It is the first if there is no such
 * time point, which OpenImage then refuses. */
std::size_t
TimeIndex(std::optional<unsigned> time, std::size_t count);

/** Takes the bands of `reader` for time points, and keeps the one that `time` picks. */
void
PickTimeFromBands(ImageReader & reader, std::optional<unsigned> time);

} // namespace cudaseg::app
