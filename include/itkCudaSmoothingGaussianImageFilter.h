// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaSmoothingGaussianImageFilter_h
#define itkCudaSmoothingGaussianImageFilter_h

#include "itkCudaGaussianImageFilterBase.h"

namespace itk
{
/** \class CudaSmoothingGaussianImageFilter
 * \brief Convolves with a sampled Gaussian whose weights sum to 1.
 *
 * \code
 * auto smooth = itk::CudaSmoothingGaussianImageFilter<Shorts>::New();
 * smooth->SetInput(shorts);
 * smooth->SetSigma(2);
 * smooth->Update();
 * \endcode
 *
 * \sa SmoothingRecursiveGaussianImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = CudaGaussianOutputImage<TInputImage>>
class ITK_TEMPLATE_EXPORT CudaSmoothingGaussianImageFilter
  : public CudaGaussianImageFilterBase<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaSmoothingGaussianImageFilter);

  using Self = CudaSmoothingGaussianImageFilter;
  using Superclass = CudaGaussianImageFilterBase<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaSmoothingGaussianImageFilter);

protected:
  CudaSmoothingGaussianImageFilter() = default;
  ~CudaSmoothingGaussianImageFilter() override = default;

  void
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    this->Filter(execution, region, cudaseg::GaussianSmooth);
  }
};
} // namespace itk

#endif
