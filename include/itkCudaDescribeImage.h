// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaDescribeImage_h
#define itkCudaDescribeImage_h

#include "itkCudaExecution.h"
#include "itkRGBAPixel.h"

#include "cudaseg/segmenter/image_source.h"

#include <cmath>

namespace itk
{
/** An input of a pipeline as the engine's source, with its size, type and place. The caller adds how it is read. */
template <typename TImage>
cudaseg::ImageSource
CudaDescribeImage(const TImage * input, const std::string & name)
{
  using Pixel = typename TImage::PixelType;
  using Component = typename NumericTraits<Pixel>::ValueType;
  cudaseg::ImageSource source;
  source.name = name;
  source.shape = CudaExecution::ShapeOf(input->GetLargestPossibleRegion());
  source.type = cudaseg::ElementType::Of<Component>();
  source.bands = input->GetNumberOfComponentsPerPixel();
  source.hasAlpha = std::is_same_v<Pixel, RGBAPixel<Component>>;
  source.heldBytes = input->GetSource() ? source.bands * sizeof(Component) : 0;
  source.canReadAtWill = false; // The pipeline is told before the run which regions it needs.
  source.placement.dimension = TImage::ImageDimension;
  const auto origin =
    input->template TransformIndexToPhysicalPoint<double>(input->GetLargestPossibleRegion().GetIndex());
  for (unsigned int axis = 0; axis < TImage::ImageDimension; ++axis)
  {
    source.placement.spacing[axis] = std::abs(input->GetSpacing()[axis]);
    source.placement.origin[axis] = origin[axis];
    for (unsigned int c = 0; c < TImage::ImageDimension; ++c)
    {
      source.placement.axes[axis][c] = input->GetDirection()(c, axis);
    }
  }
  return source;
}
} // namespace itk

#endif
