// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaBinaryDilateImageFilter_h
#define itkCudaBinaryDilateImageFilter_h

#include "itkCudaBinaryMorphologyImageFilter.h"

namespace itk
{
/** \class CudaBinaryDilateImageFilter
 * \brief Stamps the structuring element on every foreground pixel.
 *
 * \code
 * using Kernel = itk::FlatStructuringElement<3>;
 * auto dilate = itk::CudaBinaryDilateImageFilter<Bytes, Bytes, Kernel>::New();
 * dilate->SetInput(mask);
 * dilate->SetKernel(Kernel::Ball(Kernel::RadiusType::Filled(2)));
 * dilate->SetForegroundValue(1);
 * dilate->Update();
 * \endcode
 *
 * \sa BinaryDilateImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaBinaryDilateImageFilter
  : public CudaBinaryMorphologyImageFilter<TInputImage, TOutputImage, TKernel>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaBinaryDilateImageFilter);

  using Self = CudaBinaryDilateImageFilter;
  using Superclass = CudaBinaryMorphologyImageFilter<TInputImage, TOutputImage, TKernel>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaBinaryDilateImageFilter);

  /** Another name for ForegroundValue. */
  void
  SetDilateValue(const typename Superclass::InputPixelType & value)
  {
    this->SetForegroundValue(value);
  }
  typename Superclass::InputPixelType
  GetDilateValue() const
  {
    return this->GetForegroundValue();
  }

protected:
  CudaBinaryDilateImageFilter()
    : Superclass(cudaseg::Morphology::Dilate)
  {}
  ~CudaBinaryDilateImageFilter() override = default;
};
} // namespace itk

#endif
