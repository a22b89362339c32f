// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaGrayscaleMorphologicalOpeningImageFilter_h
#define itkCudaGrayscaleMorphologicalOpeningImageFilter_h

#include "itkCudaGrayscaleOpenCloseImageFilterBase.h"

namespace itk
{
/** \class CudaGrayscaleMorphologicalOpeningImageFilter
 * \brief Removes the bright details into which the structuring element does not fit.
 *
 * \code
 * using Kernel = itk::FlatStructuringElement<3>;
 * auto opening = itk::CudaGrayscaleMorphologicalOpeningImageFilter<Shorts, Shorts, Kernel>::New();
 * opening->SetInput(shorts);
 * opening->SetKernel(Kernel::Ball(Kernel::RadiusType::Filled(2)));
 * opening->Update();
 * \endcode
 *
 * \sa GrayscaleMorphologicalOpeningImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaGrayscaleMorphologicalOpeningImageFilter
  : public CudaGrayscaleOpenCloseImageFilterBase<TInputImage, TOutputImage, TKernel>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaGrayscaleMorphologicalOpeningImageFilter);

  using Self = CudaGrayscaleMorphologicalOpeningImageFilter;
  using Superclass = CudaGrayscaleOpenCloseImageFilterBase<TInputImage, TOutputImage, TKernel>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaGrayscaleMorphologicalOpeningImageFilter);

protected:
  CudaGrayscaleMorphologicalOpeningImageFilter()
    : Superclass(cudaseg::Morphology::Erode)
  {}
  ~CudaGrayscaleMorphologicalOpeningImageFilter() override = default;
};
} // namespace itk

#endif
