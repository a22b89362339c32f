// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaGrayscaleDilateImageFilter_h
#define itkCudaGrayscaleDilateImageFilter_h

#include "itkCudaGrayscaleMorphologyImageFilter.h"

namespace itk
{
/** \class CudaGrayscaleDilateImageFilter
 * \brief The greatest value under a flat structuring element.
 *
 * \code
 * using Kernel = itk::FlatStructuringElement<3>;
 * auto dilate = itk::CudaGrayscaleDilateImageFilter<Shorts, Shorts, Kernel>::New();
 * dilate->SetInput(shorts);
 * dilate->SetKernel(Kernel::Ball(Kernel::RadiusType::Filled(2)));
 * dilate->Update();
 * \endcode
 *
 * \sa GrayscaleDilateImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaGrayscaleDilateImageFilter
  : public CudaGrayscaleMorphologyImageFilter<TInputImage, TOutputImage, TKernel>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaGrayscaleDilateImageFilter);

  using Self = CudaGrayscaleDilateImageFilter;
  using Superclass = CudaGrayscaleMorphologyImageFilter<TInputImage, TOutputImage, TKernel>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaGrayscaleDilateImageFilter);

protected:
  CudaGrayscaleDilateImageFilter()
    : Superclass(cudaseg::Morphology::Dilate)
  {}
  ~CudaGrayscaleDilateImageFilter() override = default;
};
} // namespace itk

#endif
