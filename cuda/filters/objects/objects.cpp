// SPDX-License-Identifier: Apache-2.0
#include "filters/objects/problem.h"

#include "cudaseg/filters/components/components.h"

namespace cudaseg
{
namespace
{
template <typename TOptions>
void
Solve(Context & context, const objects::Images & images, ElementType outputType, const TOptions & options)
{
  if (!(images.output.Type() == outputType))
  {
    throw Error(ErrorKind::InvalidInput, "the output does not have the pixel type that this operation writes");
  }
  if (images.shape.Count() > 0)
  {
    Dispatch(context, [&](auto executor) { objects::Run(executor, images, options); });
  }
}
} // namespace

uint64_t
LabelObjects(Context & context, ConstPixels input, Pixels labels, const Shape & shape, Connectivity connectivity)
{
  if (connectivity != Connectivity::Edge || shape.nz == 1 || shape.Count() == 0)
  {
    return LabelComponents(context, input, std::nullopt, labels, shape, { connectivity != Connectivity::Face });
  }
  return Dispatch(context,
                  [&](auto executor) { return objects::Run(executor, { input, labels, shape }, connectivity); });
}

void
FillHoles(Context & context, ConstPixels input, Pixels output, const Shape & shape, const FillHolesOptions & options)
{
  Solve(context, { input, output, shape }, options.foreground ? input.Type() : ElementType::Of<uint8_t>(), options);
}

void
RemoveSmallObjects(Context &                  context,
                   ConstPixels                input,
                   Pixels                     output,
                   const Shape &              shape,
                   const RemoveSmallOptions & options)
{
  Solve(context, { input, output, shape }, input.Type(), options);
}

void
ClearBorder(Context &                  context,
            ConstPixels                input,
            Pixels                     output,
            const Shape &              shape,
            const ClearBorderOptions & options)
{
  Solve(context, { input, output, shape }, input.Type(), options);
}
} // namespace cudaseg
