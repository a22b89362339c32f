// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/watershed/segmenter.h"

/** Before the watershed itself, the image is turned into a relief. */
namespace cudaseg::watershed
{
/** How that is done, with all defaults settled. */
struct Recipe
{
  enum class Kind
  {
    Gradient,
    Image,
    Objects ///< The negated distance to the outline of the objects, which are also the mask.
  };

  Kind                     kind;
  Shape                    shape;
  Vector3                  spacing;
  ElementType              values; ///< The image's type, after the input rules.
  std::optional<Vector3>   sigma;  ///< It is always set for a gradient.
  std::optional<Threshold> threshold;
  double                   localSigma;
  bool                     inverts;
  bool                     fillsHoles;
  std::string              imageName; ///< This and the next are for messages.
  Spelling                 spelling;

  bool
  IsLocal() const
  {
    return threshold && threshold->method == Threshold::Method::Local;
  }

  /** The type that smoothing gives. */
  ElementType
  RealType() const
  {
    return values == ElementType::Of<double>() ? values : ElementType::Of<float>();
  }

  ElementType
  ReliefType() const
  {
    return kind == Kind::Objects ? ElementType::Of<float>() : (sigma ? RealType() : values);
  }

  /** The slices that smoothing reads on each side of a slab. */
  int64_t
  Margin() const;

  /** The spacing along the axes of Squeezed(shape). */
  Vector3
  SqueezedSpacing() const;
};

/** Gives the slices `first` .. `end` - 1 as Segmenter::ReadImage does, with the recipe's margin. */
using ReadSlices = std::function<PreparedPixels(int64_t first, int64_t end)>;

/** Replaces the values of such slices by their gradient, or smooths and inverts them as the recipe says for an image.
 * For objects it gives the values that the threshold is applied to. The margin is gone from the result. */
void
FilterSlices(Context & context, const Recipe & recipe, int64_t first, int64_t end, PreparedPixels & pixels);

/** Runs a filter that would take the whole range of the progress in a context of its own. It can still be cancelled. */
void
RunAside(Context & context, const std::function<void(Context &)> & filter);
} // namespace cudaseg::watershed
