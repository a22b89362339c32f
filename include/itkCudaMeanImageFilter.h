// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaMeanImageFilter_h
#define itkCudaMeanImageFilter_h

#include "itkCudaBoxImageFilter.h"

namespace itk
{
/** \class CudaMeanImageFilter
 * \brief The mean of a box around each pixel, with replicated borders. The time hardly depends on the radius.
 *
 * Integer outputs are truncated towards zero. Any streamed division gives the same bytes.
 *
 * \code
 * auto mean = itk::CudaMeanImageFilter<Floats>::New();
 * mean->SetInput(floats);
 * mean->SetRadius(2);
 * mean->Update();
 * \endcode
 *
 * \sa MeanImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaMeanImageFilter : public CudaBoxImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMeanImageFilter);

  using Self = CudaMeanImageFilter;
  using Superclass = CudaBoxImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using InputRealType = typename NumericTraits<typename TInputImage::PixelType>::RealType;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaMeanImageFilter);

protected:
  CudaMeanImageFilter() = default;
  ~CudaMeanImageFilter() override = default;

  void
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    const auto   requested = this->GetOutput()->GetRequestedRegion();
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::Mean(execution.GetContext(),
                  input,
                  this->WriteOutput(execution, requested),
                  CudaExecution::WindowOf(requested, region),
                  this->GetEngineRadius(),
                  CudaExecution::WindowOf(region, this->GetInput()->GetLargestPossibleRegion()).corner);
  }
};
} // namespace itk

#endif
