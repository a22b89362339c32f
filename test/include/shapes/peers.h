// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "itkStreamingImageFilter.h"
#include "support/images.h"
#include "support/reliefs.h"

/** ITK's filters are instantiated once, on 3D doubles, which hold every pixel type; a 2D image is one slice of them. */
namespace cudaseg::test
{
using Doubles = itk::Image<double, 3>;

/** Calls `function(image, shape)` with a null pointer to an image of each pixel type, some 2D and some 3D. */
template <typename TFunction>
void
ForEachImageType(const TFunction & function)
{
  ForEachType(PixelTypes{}, [&](auto zero) {
    using T = decltype(zero);
    constexpr bool isFlat = std::is_unsigned_v<T>;
    function(static_cast<itk::Image<T, isFlat ? 2 : 3> *>(nullptr), isFlat ? Shape{ 37, 21 } : Shape{ 34, 7, 6 });
  });
}

template <typename TImage>
typename TImage::Pointer
ImageOf(const std::vector<double> & pixels, const Shape & shape)
{
  return MakeImage<TImage::ImageDimension>(std::vector<typename TImage::PixelType>(pixels.begin(), pixels.end()),
                                           shape);
}

template <typename TFilterPointer>
std::vector<double>
UpdatedAsDoubles(const TFilterPointer & filter)
{
  const auto pixels = Updated(filter);
  return { pixels.begin(), pixels.end() };
}

template <typename TImage>
std::vector<double>
Streamed(TImage * image)
{
  const auto streamer = itk::StreamingImageFilter<TImage, TImage>::New();
  streamer->SetInput(image);
  streamer->SetNumberOfStreamDivisions(5);
  return UpdatedAsDoubles(streamer);
}
} // namespace cudaseg::test
