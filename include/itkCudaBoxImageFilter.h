// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaBoxImageFilter_h
#define itkCudaBoxImageFilter_h

#include "itkBoxImageFilter.h"
#include "itkCudaResidentImageFilter.h"
#include "cudaseg/filters/neighbourhood/neighbourhood.h"

namespace itk
{
/** \class CudaBoxImageFilter
 * \brief Base class of filters that read a box around each pixel. BoxImageFilter gives it the Radius, 1 by default.
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT CudaBoxImageFilter
  : public CudaResidentImageFilter<TInputImage, TOutputImage, BoxImageFilter<TInputImage, TOutputImage>>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaBoxImageFilter);

  using Self = CudaBoxImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage, BoxImageFilter<TInputImage, TOutputImage>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using Superclass::ImageDimension;
  using typename Superclass::SizeType;
  using InputSizeType = SizeType;
  static constexpr unsigned int InputImageDimension = ImageDimension;
  static constexpr unsigned int OutputImageDimension = ImageDimension;

  itkCudaAssertPixelTypeMacro(typename TInputImage::PixelType);
  itkCudaAssertPixelTypeMacro(typename TOutputImage::PixelType);

  itkOverrideGetNameOfClassMacro(CudaBoxImageFilter);

protected:
  CudaBoxImageFilter() = default;
  ~CudaBoxImageFilter() override = default;

  cudaseg::Radius
  GetEngineRadius() const
  {
    cudaseg::Radius radius{};
    std::copy_n(this->GetRadius().begin(), ImageDimension, radius.begin());
    return radius;
  }

  SizeType
  GetReach() const override
  {
    SizeType reach = this->GetOutput()->GetLargestPossibleRegion().GetSize();
    for (unsigned int axis = 0; axis < ImageDimension; ++axis)
    {
      reach[axis] = std::min(reach[axis], this->GetRadius()[axis]);
    }
    return reach;
  }
};
} // namespace itk

#endif
