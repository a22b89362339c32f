// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/morphology/morphology.h"

#include "filters/morphology/binary.h"
#include "filters/morphology/grey.h"
#include "cudaseg/filters/border/padding.h"
#include "cudaseg/runtime/buffer.h"

#include <limits>

namespace cudaseg
{
namespace
{
void
RequireOneType(ConstPixels input, Pixels output)
{
  input.Visit(PixelTypes{}, [&](const auto * pixels) { output.As<Pointee<decltype(pixels)>>(); });
}

template <typename TExecutor>
void
RunStages(TExecutor executor, const morphology::GreyStage & whole, const morphology::Chords & chords)
{
  const auto            stages = morphology::StagesOf(chords, morphology::LimitsOf(executor));
  const Buffer<char>    spare(executor.context, stages.size() > 1 ? whole.shape.Count() * whole.type.bytes : 0);
  morphology::GreyStage stage = whole;
  for (size_t i = 0; i < stages.size(); ++i)
  {
    executor.context.BeginPhase(static_cast<double>(i + 1) / static_cast<double>(stages.size()));
    stage.output = (stages.size() - i) % 2 == 1 ? whole.output : spare.Data();
    morphology::Run(executor, stage, stages[i]);
    stage.input = stage.output;
  }
}

/** BinaryMorphology, with the result painted over `canvas`. */
void
BinaryStep(Context &                       context,
           Morphology                      operation,
           ConstPixels                     input,
           ConstPixels                     canvas,
           Pixels                          output,
           const Shape &                   shape,
           const StructuringElement &      element,
           const BinaryMorphologyOptions & options)
{
  RequireOneType(input, output);
  const bool                      dilate = operation == Morphology::Dilate;
  const packing::Repainting       repainting{ { options.foreground, input.Type(), "foreground value" },
                                              packing::BitsOf(options.foreground, input.Type(), "foreground value"),
                                              packing::BitsOf(options.background, input.Type(), "background value"),
                                              dilate };
  const morphology::BinaryProblem problem{ input,      output.Data(),
                                           shape,      morphology::ChordsOf(element, true),
                                           repainting, options.boundaryIsForeground == dilate,
                                           canvas };
  if (shape.Count() > 0)
  {
    Dispatch(context, [&](auto executor) { morphology::Run(executor, problem); });
  }
}

Morphology
Opposite(Morphology operation)
{
  return operation == Morphology::Erode ? Morphology::Dilate : Morphology::Erode;
}

Voxel
MarginFor(const StructuringElement & element, Surround surround)
{
  const Shape & size = element.size;
  return surround == Surround::Extended ? Voxel{ size.nx / 2, size.ny / 2, size.nz / 2 } : Voxel{};
}
} // namespace

void
GreyMorphology(Context &                  context,
               Morphology                 operation,
               ConstPixels                input,
               Pixels                     output,
               const Shape &              shape,
               const StructuringElement & element,
               double                     boundary)
{
  RequireOneType(input, output);
  const morphology::Chords chords = morphology::ChordsOf(element, false);
  if (chords.empty())
  {
    throw Error(ErrorKind::InvalidInput, "the structuring element is empty; set at least one of its cells");
  }
  const uint64_t              outside = packing::BitsOf(boundary, input.Type(), "boundary value");
  const morphology::GreyStage whole{ input.Data(), output.Data(), input.Type(), shape, operation, outside };
  if (shape.Count() > 0)
  {
    Dispatch(context, [&](auto executor) { RunStages(executor, whole, chords); });
  }
}

void
BinaryMorphology(Context &                       context,
                 Morphology                      operation,
                 ConstPixels                     input,
                 Pixels                          output,
                 const Shape &                   shape,
                 const StructuringElement &      element,
                 const BinaryMorphologyOptions & options)
{
  BinaryStep(context, operation, input, input, output, shape, element, options);
}

double
NeutralBoundary(Morphology operation, ElementType type)
{
  double value = 0;
  ConstPixels(nullptr, type).Visit(PixelTypes{}, [&](const auto * pixels) {
    using Limits = std::numeric_limits<Pointee<decltype(pixels)>>;
    const double infinity = std::numeric_limits<double>::infinity();
    const double highest = Limits::has_infinity ? infinity : static_cast<double>(Limits::max());
    const double lowest = Limits::has_infinity ? -infinity : static_cast<double>(Limits::lowest());
    value = operation == Morphology::Erode ? highest : lowest;
  });
  return value;
}

void
GreyOpenOrClose(Context &                  context,
                Morphology                 first,
                ConstPixels                input,
                Pixels                     output,
                const Shape &              shape,
                const StructuringElement & element,
                Surround                   surround)
{
  const ElementType type = input.Type();
  const Morphology  second = Opposite(first);
  const Padding     padding{ MarginFor(element, surround), Border::Constant, NeutralBoundary(first, type) };
  FilterWithPadding(context, input, output, shape, padding, [&](ConstPixels from, Pixels to, const Shape & size) {
    const Buffer<char> between(context, size.Count() * type.bytes);
    GreyMorphology(context, first, from, { between.Data(), type }, size, element, padding.constant);
    GreyMorphology(
      context, second, { between.Data(), type }, to, size, Reflected(element), NeutralBoundary(second, type));
  });
}

void
BinaryOpenOrClose(Context &                       context,
                  Morphology                      first,
                  ConstPixels                     input,
                  Pixels                          output,
                  const Shape &                   shape,
                  const StructuringElement &      element,
                  const BinaryMorphologyOptions & options,
                  Surround                        surround)
{
  const ElementType type = input.Type();
  const bool        opens = first == Morphology::Erode;
  const double      other = options.foreground == 0 ? 1 : 0;
  const Padding     padding{ MarginFor(element, surround), Border::Constant, opens ? options.foreground : other };
  FilterWithPadding(context, input, output, shape, padding, [&](ConstPixels from, Pixels to, const Shape & size) {
    const Buffer<char> between(context, size.Count() * type.bytes);
    BinaryStep(
      context, first, from, from, { between.Data(), type }, size, element, { options.foreground, other, opens });
    BinaryStep(context,
               Opposite(first),
               { between.Data(), type },
               from,
               to,
               size,
               Reflected(element),
               { options.foreground, options.background, !opens });
  });
}
} // namespace cudaseg
