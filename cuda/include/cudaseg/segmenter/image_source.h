// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/primitives/crop.h"
#include "cudaseg/runtime/pixels.h"

#include <array>
#include <map>
#include <memory>
#include <vector>

namespace cudaseg
{
/** How the stored numbers of a band become measurements. */
struct ValueScale
{
  double factor = 1;
  double offset = 0;

  bool
  operator==(const ValueScale & other) const
  {
    return factor == other.factor && offset == other.offset;
  }
};

/** The bands of an image, and what they mean. A band is one of the numbers that each pixel has. */
struct BandLayout
{
  unsigned bands = 1;
  bool     isRgb = false;    ///< The first three bands are red, green and blue.
  bool     hasAlpha = false; ///< The last band is opacity.
  bool areChannels = false;  ///< The bands are declared to be separate measurements, so they are not taken for colour.
  std::optional<double> noData; ///< The value that marks a missing pixel.

  /** Takes the place of `noData` if the bands differ in it. */
  std::vector<std::optional<double>> bandNoData;
  /** Whether no-data in one band makes a pixel missing, or only no-data in all. If unset, a value from 0 to 255
   * needs all, because a valid colour may hold it in one band, and any other value needs one. */
  std::optional<bool> isNoDataInAnyBand;
  /** Empty, one for all bands, or one for each. They are not yet applied, so no-data values are stored numbers. */
  std::vector<ValueScale> scales;

  /** The number of bands without alpha. */
  unsigned
  ValueBands() const
  {
    return hasAlpha ? bands - 1 : bands;
  }
  std::optional<double>
  NoDataOf(unsigned band) const
  {
    return band < bandNoData.size() ? bandNoData[band] : noData;
  }
  bool
  HasNoData() const
  {
    return noData || !bandNoData.empty();
  }
  ValueScale
  ScaleOf(unsigned band) const
  {
    return scales.empty() ? ValueScale{} : scales[band < scales.size() ? band : 0];
  }
};

using Vector3 = std::array<double, 3>;

/** How the coordinates of a 2D map become metres on the ground. */
struct Ground
{
  enum class Kind
  {
    Plane,      ///< The coordinates are lengths.
    Geographic, ///< They are longitude and latitude.
    WebMercator ///< They are lengths that grow towards the poles.
  };

  Kind   kind = Kind::Plane;
  double unit = 1;         ///< The metres in one unit, or for Geographic the radians.
  double radius = 6378137; ///< That of the equator. This and the flattening are WGS 84's unless they are set.
  double flattening = 1 / 298.257223563;

  /** Whether the size of a pixel depends on where it is. */
  bool
  Varies() const
  {
    return kind != Kind::Plane;
  }
};

/** Where an image lies in space, in ITK's convention: positions are those of pixel centres. */
struct Placement
{
  unsigned               dimension = 2; ///< 2 or 3. A volume may have a single slice.
  Vector3                spacing{ 1, 1, 1 };
  Vector3                origin{ 0, 0, 0 };
  std::array<Vector3, 3> axes{ { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } }; ///< The direction of each index.
  Ground                 ground = {}; ///< Tables use it for sizes, but give positions in the map's own coordinates.

  Vector3
  Position(const Vector3 & index) const;
  /** A grid whose spacing and axes are those of this one on the ground, at an index. */
  Placement
  OnGround(const Vector3 & index) const;
  /** The volume of a voxel, or the area of a pixel in 2D. */
  double
  VoxelVolume() const;
};

/** What the values of an image of zones stand for, where they are not their own ids. */
struct LabelIds
{
  std::map<uint64_t, double> numbers; ///< By value. NaN is no id, and a value that is not here stands for itself.
  std::vector<std::string>   texts;   ///< By value, from 0. If there are any, they are the ids.
};

/** What a source gives when it is read: a dense array over the box that was asked for, or over a larger one. It stays
 * valid until the source is read again. */
struct ImagePart
{
  ConstPixels                 pixels; ///< A pixel's bands are next to each other.
  Window                      box;
  Place                       place = HostPlace;
  const uint8_t *             present = nullptr; ///< If not null, it is 0 for each pixel that is missing.
  std::shared_ptr<const void> owner = {};        ///< It is held for as long as the arrays are used.
};

/** An image that a Segmenter reads in boxes. It may be an array, a file, or the end of an ITK pipeline. */
struct ImageSource : BandLayout
{
  /** A source that lends a dense array on the host or a device, without a copy. */
  static ImageSource
  Lend(ConstPixels pixels, const Shape & shape, unsigned bands = 1, Place place = HostPlace);

  std::string              name = "the image"; ///< What messages call it.
  Shape                    shape;
  ElementType              type{}; ///< Any integer type, float or double.
  Placement                placement;
  double                   micrometresPerUnit = 1000; ///< The unit of the spacing, or 0 if it is no size in a specimen.
  std::vector<std::string> bandNames;                 ///< Empty if the bands have none.
  /** For a prepared source that has kept all its channels, those that the filter uses, from 1. Empty for all. */
  std::vector<std::string> preparedChannels;
  /** Optional, for zones. They may be filled in while the image is read. */
  std::shared_ptr<const LabelIds> ids;

  /** The context says where the pixels are wanted. A source may give them elsewhere, and they are then copied. */
  std::function<ImagePart(Context &, const Window &)> read;
  /** Optional. It is called when a pass over the image has ended, so that the source can free what it holds. */
  std::function<void()> release;
  /** Optional. It says whether a box is known to be bare glass, or for a mask to be all 0. The search for nuclei
   * then does not read the box. */
  std::function<bool(const Window &)> isEmpty;
  /** Only for a mask that is a region of interest, beyond which the pixels are sound. It says whether the region covers
   * a whole box. The search for nuclei then looks past the border, and keeps those that are centred inside. */
  std::function<bool(const Window &)> covers;

  uint64_t heldBytes = 0;        ///< The memory that a read takes for each pixel. It is 0 if the pixels are lent.
  bool     hasPresence = false;  ///< A part may have `present`.
  bool     isPrepared = false;   ///< The source has applied the input rules itself.
  bool     canReadAtWill = true; ///< It may be read before a run, and again in another way than was planned.
};

// An image is streamed in slices along its last axis that is longer than 1, so the slices of a 2D image are its rows.
// There are Squeezed(shape).nz of them.

inline Window
WholeOf(const Shape & shape)
{
  return { shape, {}, shape };
}

/** The box of the slices `first` .. `end` - 1. */
Window
SlicesOf(const Shape & shape, int64_t first, int64_t end);

/** The first slice that a box reaches into, and the end of those slices. */
std::pair<int64_t, int64_t>
SliceRangeOf(const Window & box);
} // namespace cudaseg
