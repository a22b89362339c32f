// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/morphology/morphology.h"

#include "filters/morphology/binary.h"
#include "filters/morphology/grey.h"
#include "cudaseg/runtime/buffer.h"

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
  RequireOneType(input, output);
  const bool                      dilate = operation == Morphology::Dilate;
  const packing::Repainting       repainting{ { options.foreground, input.Type(), "foreground value" },
                                              packing::BitsOf(options.foreground, input.Type(), "foreground value"),
                                              packing::BitsOf(options.background, input.Type(), "background value"),
                                              dilate };
  const morphology::BinaryProblem problem{ input,      output.Data(),
                                           shape,      morphology::ChordsOf(element, true),
                                           repainting, options.boundaryIsForeground == dilate };
  if (shape.Count() > 0)
  {
    Dispatch(context, [&](auto executor) { morphology::Run(executor, problem); });
  }
}
} // namespace cudaseg
