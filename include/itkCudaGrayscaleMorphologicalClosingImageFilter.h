// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaGrayscaleMorphologicalClosingImageFilter_h
#define itkCudaGrayscaleMorphologicalClosingImageFilter_h

#include "itkCudaGrayscaleOpenCloseImageFilterBase.h"

namespace itk
{
/** \class CudaGrayscaleMorphologicalClosingImageFilter
 * \brief Fills the dark gaps into which the structuring element does not fit.
 *
 * \code
 * using Kernel = itk::FlatStructuringElement<3>;
 * auto closing = itk::CudaGrayscaleMorphologicalClosingImageFilter<Shorts, Shorts, Kernel>::New();
 * closing->SetInput(shorts);
 * closing->SetKernel(Kernel::Ball(Kernel::RadiusType::Filled(2)));
 * closing->Update();
 * \endcode
 *
 * \sa GrayscaleMorphologicalClosingImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaGrayscaleMorphologicalClosingImageFilter
  : public CudaGrayscaleOpenCloseImageFilterBase<TInputImage, TOutputImage, TKernel>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaGrayscaleMorphologicalClosingImageFilter);

  using Self = CudaGrayscaleMorphologicalClosingImageFilter;
  using Superclass = CudaGrayscaleOpenCloseImageFilterBase<TInputImage, TOutputImage, TKernel>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaGrayscaleMorphologicalClosingImageFilter);

protected:
  CudaGrayscaleMorphologicalClosingImageFilter()
    : Superclass(cudaseg::Morphology::Dilate)
  {}
  ~CudaGrayscaleMorphologicalClosingImageFilter() override = default;
};
} // namespace itk

#endif
