// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaGrayscaleErodeImageFilter_h
#define itkCudaGrayscaleErodeImageFilter_h

#include "itkCudaGrayscaleMorphologyImageFilter.h"

namespace itk
{
/** \class CudaGrayscaleErodeImageFilter
 * \brief The least value under a flat structuring element.
 *
 * \code
 * using Kernel = itk::FlatStructuringElement<3>;
 * auto erode = itk::CudaGrayscaleErodeImageFilter<Shorts, Shorts, Kernel>::New();
 * erode->SetInput(shorts);
 * erode->SetKernel(Kernel::Ball(Kernel::RadiusType::Filled(2)));
 * erode->Update();
 * \endcode
 *
 * \sa GrayscaleErodeImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaGrayscaleErodeImageFilter
  : public CudaGrayscaleMorphologyImageFilter<TInputImage, TOutputImage, TKernel>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaGrayscaleErodeImageFilter);

  using Self = CudaGrayscaleErodeImageFilter;
  using Superclass = CudaGrayscaleMorphologyImageFilter<TInputImage, TOutputImage, TKernel>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaGrayscaleErodeImageFilter);

protected:
  CudaGrayscaleErodeImageFilter()
    : Superclass(cudaseg::Morphology::Erode)
  {}
  ~CudaGrayscaleErodeImageFilter() override = default;
};
} // namespace itk

#endif
