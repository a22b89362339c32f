// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/pointwise/pointwise.h"

#include "filters/pointwise/problem.h"

namespace cudaseg
{
namespace
{
using PixelAndLabelTypes = TypeList<uint8_t, int16_t, uint16_t, int32_t, uint32_t, uint64_t, float, double>;

template <typename TList>
void
RequireListed(TList list, ElementType type)
{
  pointwise::WithType(list, type, [](auto) {});
}

void
RequireSame(ElementType a, ElementType b, const char * what)
{
  if (!(a == b))
  {
    throw Error(ErrorKind::InvalidInput, std::string(what) + " must have one pixel type");
  }
}

void
Run(Context & context, const pointwise::Problem & problem)
{
  context.BeginPhase(1);
  Dispatch(context, [&](auto executor) { pointwise::Run(executor, problem); });
}

void
Copy(Context & context, ConstPixels input, Pixels output, int64_t count)
{
  context.BeginPhase(1);
  if (input.Data() != output.Data())
  {
    context.Copy(output.Data(), input.Data(), static_cast<size_t>(count) * input.Type().bytes);
  }
}
} // namespace

void
Combine(Context &          context,
        Arithmetic         operation,
        const AnyOperand & a,
        const AnyOperand & b,
        Pixels             output,
        int64_t            count)
{
  RequireListed(PixelTypes{}, output.Type());
  RequireSame(a.pixels.Type(), output.Type(), "the inputs and the output");
  RequireSame(b.pixels.Type(), output.Type(), "the inputs and the output");
  Run(context, { operation, a, b, output, count });
}

bool
IsZeroDenominator(ConstPixels value)
{
  bool zero = false;
  value.Visit(PixelTypes{}, [&](const auto * typed) { zero = pointwise::IsAlmostZero(*typed); });
  return zero;
}

void
Abs(Context & context, ConstPixels input, Pixels output, int64_t count)
{
  RequireListed(PixelTypes{}, input.Type());
  RequireSame(input.Type(), output.Type(), "the input and the output");
  if (input.Type().isSigned)
  {
    Run(context, { pointwise::AbsRequest{}, input, input, output, count });
  }
  else
  {
    Copy(context, input, output, count);
  }
}

void
Cast(Context & context, ConstPixels input, Pixels output, int64_t count)
{
  RequireListed(PixelTypes{}, input.Type());
  RequireListed(PixelTypes{}, output.Type());
  if (pointwise::Signless(input.Type()) == pointwise::Signless(output.Type()))
  {
    Copy(context, input, output, count);
  }
  else
  {
    Run(context, { pointwise::CastRequest{}, input, input, output, count });
  }
}

void
MapLinearly(Context & context, ConstPixels input, Pixels output, int64_t count, const LinearMap & map)
{
  pointwise::WithType(PixelTypes{}, output.Type(), [&](auto value) {
    const auto fits = [](double limit) { return pointwise::CastRule<decltype(value)>{}(limit) == limit; };
    if (!fits(map.lowest) || !fits(map.highest) || map.lowest > map.highest)
    {
      throw Error(ErrorKind::InvalidInput, "the output's minimum and maximum must be values of its type, in order");
    }
  });
  Run(context, { map, input, input, output, count });
}

void
BinaryThreshold(Context & context, ConstPixels input, Pixels output, int64_t count, const Thresholds & thresholds)
{
  RequireListed(PixelAndLabelTypes{}, input.Type());
  RequireListed(PixelAndLabelTypes{}, output.Type());
  RequireSame(input.Type(), thresholds.inputType, "the input and the thresholds");
  RequireSame(output.Type(), thresholds.outputType, "the output and the inside and outside values");
  Run(context, { thresholds, input, input, output, count });
}

void
Mask(Context &          context,
     const AnyOperand & input,
     const AnyOperand & mask,
     Pixels             output,
     int64_t            count,
     const MaskValues & values)
{
  RequireListed(PixelAndLabelTypes{}, output.Type());
  RequireListed(PixelAndLabelTypes{}, mask.pixels.Type());
  RequireSame(input.pixels.Type(), output.Type(), "the input and the output");
  RequireSame(mask.pixels.Type(), values.maskType, "the mask and the masking value");
  RequireSame(output.Type(), values.outputType, "the output and the outside value");
  Run(context, { values, input, mask, output, count });
}
} // namespace cudaseg
