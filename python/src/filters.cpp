// SPDX-License-Identifier: Apache-2.0
// The everyday filters, as methods of a call. Values for the three axes are in the order x, y, z.

#include "bindings.h"
#include "filter_call.h"

#include "cudaseg/filters/border/padding.h"
#include "cudaseg/filters/distance/distance.h"
#include "cudaseg/filters/expansion/expansion.h"
#include "cudaseg/filters/gaussian/gaussian.h"
#include "cudaseg/filters/morphology/morphology.h"
#include "cudaseg/filters/neighbourhood/neighbourhood.h"
#include "cudaseg/filters/objects/objects.h"
#include "cudaseg/filters/threshold/local_threshold.h"
#include "cudaseg/filters/threshold/threshold.h"
#include "cudaseg/runtime/costs.h"

namespace cudaseg::python
{
namespace
{
using Images = FilterCall::Images;
using Integers = std::array<int64_t, 3>;
using Reals = std::array<double, 3>;

/** What lies beyond the image, and its value if that is a constant. */
using Beyond = std::pair<Border, double>;

Window
Whole(const Shape & shape)
{
  return { shape, {}, shape };
}

void
Gaussian(FilterCall &   call,
         const Reals &  sigma,
         const Reals &  spacing,
         const Beyond & beyond,
         bool           gradient,
         bool           exactSlope)
{
  const bool      needsPadding = beyond.first == Border::Constant || beyond.first == Border::Periodic;
  GaussianOptions options{ sigma, spacing };
  options.border = needsPadding ? Border::Replicate : beyond.first;
  options.exactSlope = exactSlope;
  Integers reach{};
  for (size_t axis = 0; needsPadding && axis < std::min(call.input.shape.size(), reach.size()); ++axis)
  {
    reach[axis] = GaussianRadius(sigma[axis], spacing[axis]);
  }
  const Padding padding{ { reach[0], reach[1], reach[2] },
                         needsPadding ? beyond.first : Border::Replicate,
                         beyond.second };
  call.Run(cost::Everyday, [&](Context & context, const Images & images) {
    FilterWithPadding(context,
                      images.input,
                      images.output,
                      images.shape,
                      padding,
                      [&](ConstPixels from, Pixels to, const Shape & shape) {
                        (gradient ? GaussianGradientMagnitude : GaussianSmooth)(context, from, to, shape, options);
                      });
  });
}

void
MeanOrMedian(FilterCall & call, const Radius & radius, const Beyond & beyond, bool median)
{
  const Voxel margin = beyond.first == Border::Replicate ? Voxel{} : Voxel{ radius[0], radius[1], radius[2] };
  double      voxels = 1;
  for (const int64_t reach : radius)
  {
    voxels *= 2 * static_cast<double>(reach) + 1;
  }
  const double seconds = median ? cost::WindowPixel * std::min(voxels, cost::LargestMedianWindow) : cost::Everyday;
  call.Run(seconds, [&](Context & context, const Images & images) {
    FilterWithPadding(context,
                      images.input,
                      images.output,
                      images.shape,
                      { margin, beyond.first, beyond.second },
                      [&](ConstPixels from, Pixels to, const Shape & shape) {
                        median ? Median(context, from, to, Whole(shape), radius)
                               : Mean(context, from, to, Whole(shape), radius);
                      });
  });
}

void
Convolution(FilterCall & call, const Integers & size, const Vector<double> & kernel, const Beyond & beyond)
{
  const ConvolutionOptions options{
    { size[0], size[1], size[2] }, FromNumpy<double>(kernel), /* normalize */ false, beyond.first, beyond.second
  };
  call.Run(cost::WindowPixel * static_cast<double>(kernel.size()), [&](Context & context, const Images & images) {
    Convolve(context, images.input, images.output, Whole(images.shape), options);
  });
}

/** Whether a mask is better packed into bits than filtered as bytes, which is faster for a small element. Without its
 * centre an element may cover no pixel, and bytes would then give 255. */
bool
SuitsBits(const StructuringElement & element)
{
  constexpr size_t LeastCells = 121;
  return element.cells.size() >= LeastCells || element.cells.empty() || element.cells[element.cells.size() / 2] == 0;
}

/** One erosion or dilation, or both. Unlike the engine's binary filters, masks do not reflect the element. */
void
MorphologySteps(Context &                  context,
                const Images &             images,
                bool                       isMask,
                const StructuringElement & element,
                Morphology                 first,
                bool                       both)
{
  const auto & [input, output, mask, shape] = images;
  if (isMask && both)
  {
    BinaryOpenOrClose(context, first, input, output, shape, Reflected(element), {});
  }
  else if (isMask)
  {
    BinaryMorphology(context, first, input, output, shape, Reflected(element), { 1, 0, first == Morphology::Erode });
  }
  else if (both)
  {
    GreyOpenOrClose(context, first, input, output, shape, element);
  }
  else
  {
    GreyMorphology(context, first, input, output, shape, element, NeutralBoundary(first, input.Type()));
  }
}

/** Without `beyond`, what lies beyond the image is ignored. With it, each step sees its own input continued. */
void
MorphologyOf(FilterCall &                  call,
             const Integers &              size,
             const Vector<uint8_t> &       cells,
             const std::optional<Beyond> & beyond,
             bool                          erodesFirst,
             bool                          both)
{
  const StructuringElement element{ { size[0], size[1], size[2] }, FromNumpy<uint8_t>(cells) };
  const Morphology         first = erodesFirst ? Morphology::Erode : Morphology::Dilate;
  const Morphology         second = erodesFirst ? Morphology::Dilate : Morphology::Erode;
  const bool               isMask = call.input.isBool && SuitsBits(element);
  call.Run(cost::Everyday, [&](Context & context, const Images & images) {
    if (!beyond)
    {
      MorphologySteps(context, images, isMask, element, first, both);
      return;
    }
    const Padding padding{ { size[0] / 2, size[1] / 2, size[2] / 2 }, beyond->first, beyond->second };
    const auto    step = [&](ConstPixels input, Pixels output, Morphology operation, const StructuringElement & by) {
      FilterWithPadding(
        context, input, output, images.shape, padding, [&](ConstPixels from, Pixels to, const Shape & shape) {
          MorphologySteps(context, { from, to, nullptr, shape }, isMask, by, operation, false);
        });
    };
    const ElementType  type = images.input.Type();
    const Buffer<char> between(context, both ? images.shape.Count() * type.bytes : 0);
    step(images.input, both ? Pixels(between.Data(), type) : images.output, first, element);
    if (both)
    {
      step({ between.Data(), type }, images.output, second, Reflected(element));
    }
  });
}

/** Without a value, it finds Otsu's. It returns the one that it used. */
double
Threshold(FilterCall & call, const std::optional<double> & value)
{
  double used = 0;
  call.Run(cost::Pointwise, [&](Context & context, const Images & images) {
    const int64_t count = images.shape.Count();
    used = value ? *value : OtsuThreshold(context, images.input, count, images.mask);
    MarkAbove(context, images.input, images.output.As<uint8_t>(), count, used, images.mask);
  });
  return used;
}

void
LocalThreshold(FilterCall & call, const Integers & blockSize, double offset)
{
  call.Run(cost::Everyday, [&](Context & context, const Images & images) {
    MarkAboveLocalMean(context, images.input, images.output.As<uint8_t>(), images.shape, { blockSize, offset });
  });
}

void
Distance(FilterCall & call, const Reals & spacing)
{
  call.Run(cost::Everyday, [&](Context & context, const Images & images) {
    DistanceToBackground(context, images.input, images.output.As<float>(), images.shape, { 0, spacing });
  });
}

uint64_t
Label(FilterCall & call, Connectivity connectivity)
{
  uint64_t count = 0;
  call.Run(cost::Everyday, [&](Context & context, const Images & images) {
    count = LabelObjects(context, images.input, images.output, images.shape, connectivity);
  });
  return count;
}

/** Runs an engine function that takes only its images and its options. */
template <typename TOptions>
void
Apply(FilterCall & call,
      void (*filter)(Context &, ConstPixels, Pixels, const Shape &, const TOptions &),
      const TOptions & options)
{
  call.Run(cost::Everyday, [&](Context & context, const Images & images) {
    filter(context, images.input, images.output, images.shape, options);
  });
}

void
Start(FilterCall *                        self,
      const Array &                       input,
      const Array &                       output,
      const std::optional<Array> &        mask,
      const std::optional<std::string> &  backend,
      int                                 threads,
      const std::function<void(double)> & report)
{
  new (self) FilterCall{ input, output, mask, backend ? ParseBackend(*backend) : GetDefaultBackend(), threads, report };
}
} // namespace

void
BindFilters(nb::module_ & module)
{
  // The names are SciPy's.
  nb::enum_<Border>(module, "Border")
    .value("nearest", Border::Replicate)
    .value("reflect", Border::Reflect)
    .value("mirror", Border::Mirror)
    .value("wrap", Border::Periodic)
    .value("constant", Border::Constant);
  nb::enum_<Connectivity>(module, "Connectivity")
    .value("face", Connectivity::Face)
    .value("edge", Connectivity::Edge)
    .value("corner", Connectivity::Corner);
  nb::enum_<ObjectRule>(module, "ObjectRule")
    .value("auto", ObjectRule::Automatic)
    .value("connected", ObjectRule::Connected)
    .value("labels", ObjectRule::SameLabel);

  module.attr("default_block_size") = LocalThresholdOptions{}.blockSize[0];

  const nb::arg given;
  nb::class_<FilterCall>(module, "FilterCall")
    .def("__init__", Start, given, given, nb::arg().none(), nb::arg().none(), given, given)
    .def_ro("gpu_failure", &FilterCall::gpuFailure)
    .def("gaussian", Gaussian)
    .def("mean_or_median", MeanOrMedian)
    .def("convolve", Convolution)
    .def("morphology", MorphologyOf, given, given, nb::arg().none(), given, given)
    .def("threshold", Threshold, nb::arg().none())
    .def("local_threshold", LocalThreshold)
    .def("distance", Distance)
    .def("label", Label)
    .def("fill_holes",
         [](FilterCall & call, Connectivity connectivity, const RimWidths & rim) {
           Apply(call, FillHoles, { connectivity, rim });
         })
    .def("remove_small",
         [](FilterCall & call, uint64_t size, Connectivity connectivity, ObjectRule rule) {
           Apply(call, RemoveSmallObjects, { size, connectivity, rule });
         })
    .def("clear_border",
         [](FilterCall & call, Connectivity connectivity, const RimWidths & rim) {
           Apply(call, ClearBorder, { connectivity, rim });
         })
    .def("expand_labels", [](FilterCall & call, double distance, const Reals & spacing) {
      Apply(call, ExpandLabels, { distance, spacing });
    });
}
} // namespace cudaseg::python
