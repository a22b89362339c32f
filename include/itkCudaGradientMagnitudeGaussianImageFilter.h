// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaGradientMagnitudeGaussianImageFilter_h
#define itkCudaGradientMagnitudeGaussianImageFilter_h

#include "itkCudaGaussianImageFilterBase.h"

namespace itk
{
/** \class CudaGradientMagnitudeGaussianImageFilter
 * \brief The length of the gradient, per physical unit, by sampled derivatives of a Gaussian.
 *
 * A ramp gives its slope, and a constant region exactly 0. At sigma 0 the derivatives are central differences.
 *
 * \code
 * auto edges = itk::CudaGradientMagnitudeGaussianImageFilter<Shorts>::New();
 * edges->SetInput(shorts);
 * edges->SetSigma(1);
 * edges->Update();
 * \endcode
 *
 * \sa GradientMagnitudeRecursiveGaussianImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = CudaGaussianOutputImage<TInputImage>>
class ITK_TEMPLATE_EXPORT CudaGradientMagnitudeGaussianImageFilter
  : public CudaGaussianImageFilterBase<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaGradientMagnitudeGaussianImageFilter);

  using Self = CudaGradientMagnitudeGaussianImageFilter;
  using Superclass = CudaGaussianImageFilterBase<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaGradientMagnitudeGaussianImageFilter);

protected:
  CudaGradientMagnitudeGaussianImageFilter() = default;
  ~CudaGradientMagnitudeGaussianImageFilter() override = default;

  void
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    this->Filter(execution, region, cudaseg::GaussianGradientMagnitude);
  }
};
} // namespace itk

#endif
