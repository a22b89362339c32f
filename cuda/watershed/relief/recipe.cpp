// SPDX-License-Identifier: Apache-2.0
#include "watershed/relief/recipe.h"

#include "cudaseg/filters/gaussian/gaussian.h"
#include "segmenter/input/input_reader.h"
#include "watershed/relief/operations.h"

namespace cudaseg::watershed
{
int64_t
Recipe::Margin() const
{
  const size_t axis = shape.nz > 1 ? 2 : 1;
  if (Squeezed(shape).nz == 1 || !(sigma || IsLocal()))
  {
    return 0;
  }
  return GaussianRadius(std::max(sigma ? (*sigma)[axis] : 0, IsLocal() ? localSigma : 0), spacing[axis]);
}

Vector3
Recipe::SqueezedSpacing() const
{
  const auto [x, y, z] = spacing;
  return { shape.nx > 1 ? x : (shape.ny > 1 ? y : z), y, shape.nz > 1 ? z : y };
}

void
RunAside(Context & context, const std::function<void(Context &)> & filter)
{
  ContextOptions options = OptionsFor(context, context.GetPlace());
  options.progress = [&context](double) {
    context.Tick();
    return true;
  };
  context.Synchronize();
  Context aside(options);
  filter(aside);
  aside.Synchronize();
}

void
FilterSlices(Context & context, const Recipe & recipe, int64_t first, int64_t end, PreparedPixels & pixels)
{
  const Shape &                shape = recipe.shape;
  const int64_t                count = (end - first) * Squeezed(shape).Slice();
  const std::array<int64_t, 2> margins{ std::min(recipe.Margin(), first),
                                        std::min(recipe.Margin(), Squeezed(shape).nz - end) };
  const ConstPixels            image = pixels.values;
  const auto                   gaussian = [&](const Vector3 & sigma) {
    // The filters take a margin along z, so the rows of a 2D image become their slices.
    const auto  layered = [&](const Vector3 & axes) { return Vector3{ axes[0], axes[1], axes[shape.nz > 1 ? 2 : 1] }; };
    const Shape read = SlicesOf(shape, first - margins[0], end + margins[1]).size;
    const Pixels result(pixels.Allocate(context, count * recipe.RealType().bytes), recipe.RealType());
    RunAside(context, [&](Context & aside) {
      (recipe.kind == Recipe::Kind::Gradient ? GaussianGradientMagnitude
                                             : GaussianSmooth)(aside,
                                                               image,
                                                               result,
                                                               shape.nz > 1 ? read : Shape{ read.nx, 1, read.ny },
                                                               { layered(sigma), layered(recipe.spacing), margins });
    });
    return result;
  };

  std::optional<Pixels> own;
  if (recipe.sigma || recipe.IsLocal())
  {
    own = gaussian(recipe.sigma.value_or(Vector3{}));
    pixels.values = { own->Data(), own->Type() };
    if (recipe.IsLocal())
    {
      const Pixels mean = gaussian({ recipe.localSigma, recipe.localSigma, recipe.localSigma });
      ReliefOperations::For(context)->Subtract(*own, mean.Data(), count);
    }
  }
  if (recipe.inverts && recipe.kind == Recipe::Kind::Image)
  {
    void * inverted = own ? own->Data() : pixels.Allocate(context, count * image.Type().bytes);
    ReliefOperations::For(context)->Invert(pixels.values, inverted, count);
    pixels.values = { inverted, pixels.values.Type() };
  }
}
} // namespace cudaseg::watershed
