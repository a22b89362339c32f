// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaBinaryErodeImageFilter_h
#define itkCudaBinaryErodeImageFilter_h

#include "itkCudaBinaryMorphologyImageFilter.h"

namespace itk
{
/** \class CudaBinaryErodeImageFilter
 * \brief Keeps as foreground the pixels where the reflected structuring element covers only foreground.
 *
 * \code
 * using Kernel = itk::FlatStructuringElement<3>;
 * auto erode = itk::CudaBinaryErodeImageFilter<Bytes, Bytes, Kernel>::New();
 * erode->SetInput(mask);
 * erode->SetKernel(Kernel::Ball(Kernel::RadiusType::Filled(2)));
 * erode->SetForegroundValue(1);
 * erode->Update();
 * \endcode
 *
 * \sa BinaryErodeImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaBinaryErodeImageFilter
  : public CudaBinaryMorphologyImageFilter<TInputImage, TOutputImage, TKernel>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaBinaryErodeImageFilter);

  using Self = CudaBinaryErodeImageFilter;
  using Superclass = CudaBinaryMorphologyImageFilter<TInputImage, TOutputImage, TKernel>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaBinaryErodeImageFilter);

  /** Another name for ForegroundValue. */
  void
  SetErodeValue(const typename Superclass::InputPixelType & value)
  {
    this->SetForegroundValue(value);
  }
  typename Superclass::InputPixelType
  GetErodeValue() const
  {
    return this->GetForegroundValue();
  }

protected:
  CudaBinaryErodeImageFilter()
    : Superclass(cudaseg::Morphology::Erode)
  {}
  ~CudaBinaryErodeImageFilter() override = default;
};
} // namespace itk

#endif
