// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/polygons/polygon.h"
#include "cudaseg/segmenter/image_source.h"

#include <variant>

namespace cudaseg
{
/** Features with an area, such as parcels, over a 2D image. Drawn, they serve as zones or as any other image of labels.
 *
 *     PolygonLayer parcels{ "the parcels", { { ring }, { outer, hole } }, { { "id", { 17.0, 23.0 } } } };
 *     segmenter.SetInputs(image, { { "zones", parcels.Draw(image.shape) } });
 */
struct PolygonLayer
{
  using Value = std::variant<std::monostate, double, std::string>;

  struct Attribute
  {
    std::string        name;
    std::vector<Value> values; ///< One for each feature. It may be empty if the attribute cannot be the id.
  };

  std::string name; ///< What messages call it.
  /** Each feature's rings, in any order and direction. An empty ring ends a part, and is needed if parts overlap. A
   * pixel belongs to the last feature that has its centre inside an odd number of any part's rings. */
  std::vector<std::vector<Ring>> features;
  std::vector<Attribute>         attributes = {};
  /** The attribute with the ids. Features with the same id are drawn as one. If it is empty, the ids are those of the
   * first attribute that LooksLikeId and differs in every feature, or else the features' numbers from 1. */
  std::string idField = {};

  /** Whether the name is "label" or "zone", or ends in "id", in any case. */
  static bool
  LooksLikeId(std::string name);

  /** The attribute that gives the ids, or null for the features' numbers. */
  const Attribute *
  Ids() const;

  /** A uint32 image that is 0 outside the features. It holds their ids if all are whole numbers from 1 to 2^31 - 1.
   * Otherwise it numbers them, and its `ids` say what the numbers stand for. Each box is drawn when it is read. Throws
   * if no feature covers a pixel. */
  ImageSource
  Draw(const Shape & image) const;
};
} // namespace cudaseg
