// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/pixels.h"
#include "cudaseg/runtime/shape.h"

#include <array>
#include <optional>

/** Filters that keep or change whole objects. Their input may have any integer, pixel or label type. Unless a function
 * says otherwise, the output has the input's type, and does not overlap it. */
namespace cudaseg
{
/** What two voxels must share at least to be neighbours. The numbers are SciPy's and scikit-image's. */
enum class Connectivity
{
  Face = 1,  ///< 4 neighbours in 2D, and 6 in 3D.
  Edge = 2,  ///< 8 neighbours in 2D, and 18 in 3D.
  Corner = 3 ///< 8 neighbours in 2D, and 26 in 3D.
};

/** How many voxels at both ends of x, y and z count as the image's rim. A 2D image has 0 for z. */
using RimWidths = std::array<int64_t, 3>;

/** LabelComponents with a background of 0, for any connectivity. It returns the number of objects. */
uint64_t
LabelObjects(Context & context, ConstPixels input, Pixels labels, const Shape & shape, Connectivity connectivity);

struct FillHolesOptions
{
  Connectivity connectivity = Connectivity::Face; ///< Of the background.
  RimWidths    rim{ 1, 1, 1 };

  /** If it is given, only this value is object, holes get it, and the other voxels keep their values, as in ITK. If
   * not, all but 0 is object, and the output has bytes of 0 and 1. */
  std::optional<double> foreground = std::nullopt;
};

/** Fills the holes, which are the connected parts of the background that do not reach the rim. */
void
FillHoles(Context & context, ConstPixels input, Pixels output, const Shape & shape, const FillHolesOptions & options);

/** What makes voxels that are not 0 one object. */
enum class ObjectRule
{
  Automatic, ///< Connected if the image has only one value besides 0, and otherwise SameLabel.
  Connected, ///< They are connected, whatever their values.
  SameLabel  ///< They have the same value, wherever they lie.
};

struct RemoveSmallOptions
{
  uint64_t     minimumSize = 0; ///< In voxels.
  Connectivity connectivity = Connectivity::Face;
  ObjectRule   rule = ObjectRule::Automatic;
};

/** Sets the objects of fewer than `minimumSize` voxels to 0. The others keep their values. */
void
RemoveSmallObjects(Context &                  context,
                   ConstPixels                input,
                   Pixels                     output,
                   const Shape &              shape,
                   const RemoveSmallOptions & options);

struct ClearBorderOptions
{
  Connectivity connectivity = Connectivity::Corner;
  RimWidths    rim{ 1, 1, 1 };
};

/** Sets the objects that reach the rim to 0. An object is a connected set of voxels with one value other than 0, so a
 * label that only touches such an object stays. */
void
ClearBorder(Context &                  context,
            ConstPixels                input,
            Pixels                     output,
            const Shape &              shape,
            const ClearBorderOptions & options);
} // namespace cudaseg
