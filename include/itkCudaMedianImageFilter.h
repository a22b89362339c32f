// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaMedianImageFilter_h
#define itkCudaMedianImageFilter_h

#include "itkCudaBoxImageFilter.h"

namespace itk
{
/** \class CudaMedianImageFilter
 * \brief The median of a box around each pixel, with replicated borders.
 *
 * -0 counts as less than +0, and NaN as greater than infinity. Any streamed division gives the same bytes.
 *
 * \code
 * auto median = itk::CudaMedianImageFilter<Shorts>::New();
 * median->SetInput(shorts);
 * median->SetRadius(1);
 * median->Update();
 * \endcode
 *
 * \sa MedianImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaMedianImageFilter : public CudaBoxImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMedianImageFilter);

  using Self = CudaMedianImageFilter;
  using Superclass = CudaBoxImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  static_assert(std::is_same_v<typename TInputImage::PixelType, typename TOutputImage::PixelType>,
                "The output must have the pixel type of the input.");

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaMedianImageFilter);

protected:
  CudaMedianImageFilter() = default;
  ~CudaMedianImageFilter() override = default;

  double
  GetSecondsPerPixel() const override
  {
    double window = 1;
    for (const auto reach : this->GetReach())
    {
      window *= 2 * static_cast<double>(reach) + 1;
    }
    return cudaseg::cost::WindowPixel * std::min(window, cudaseg::cost::LargestMedianWindow);
  }

  void
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    const auto   requested = this->GetOutput()->GetRequestedRegion();
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::Median(execution.GetContext(),
                    input,
                    this->WriteOutput(execution, requested),
                    CudaExecution::WindowOf(requested, region),
                    this->GetEngineRadius());
  }
};
} // namespace itk

#endif
