// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaOtsuThresholdImageFilter_h
#define itkCudaOtsuThresholdImageFilter_h

#include "itkCudaResidentImageFilter.h"
#include "cudaseg/filters/pointwise/pointwise.h"
#include "cudaseg/filters/threshold/threshold.h"

namespace itk
{
/** \class CudaOtsuThresholdImageFilter
 * \brief Divides the pixels at the threshold that Otsu's method finds in their histogram.
 *
 * As in ITK's class, "inside" is at or below the threshold, so by default bright objects become 0. The threshold is
 * scikit-image's; see cudaseg::OtsuHistogram.
 *
 * \code
 * auto bright = itk::CudaOtsuThresholdImageFilter<Floats>::New();
 * bright->SetInput(floats);
 * bright->SetInsideValue(0);
 * bright->SetOutsideValue(1);
 * bright->Update();
 * \endcode
 *
 * \sa OtsuThresholdImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = Image<uint8_t, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT CudaOtsuThresholdImageFilter : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaOtsuThresholdImageFilter);

  using Self = CudaOtsuThresholdImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;

  itkCudaAssertPixelTypeMacro(InputPixelType);
  itkCudaAssertPixelTypeMacro(OutputPixelType);

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaOtsuThresholdImageFilter);

  /** For the pixels at or below the threshold. The default is the type's largest value. */
  itkSetMacro(InsideValue, OutputPixelType);
  itkGetConstMacro(InsideValue, OutputPixelType);

  /** For the pixels above the threshold, and for NaN. The default is 0. */
  itkSetMacro(OutsideValue, OutputPixelType);
  itkGetConstMacro(OutsideValue, OutputPixelType);

  /** The threshold of the last run. */
  itkGetConstMacro(Threshold, InputPixelType);

protected:
  CudaOtsuThresholdImageFilter() = default;
  ~CudaOtsuThresholdImageFilter() override = default;

  bool
  NeedsWholeImage() const override
  {
    return true;
  }

  double
  GetSecondsPerPixel() const override
  {
    return cudaseg::cost::Pointwise;
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    using Limits = std::numeric_limits<InputPixelType>;
    const auto    least = static_cast<InputPixelType>(Limits::has_infinity ? -Limits::infinity() : Limits::lowest());
    const int64_t count = CudaExecution::ShapeOf(region).Count();
    const auto *  input = execution.Read(this->GetInput(), region);
    m_Threshold = static_cast<InputPixelType>(cudaseg::OtsuThreshold(execution.GetContext(), input, count));
    const cudaseg::Thresholds thresholds(least, m_Threshold, m_InsideValue, m_OutsideValue);
    cudaseg::BinaryThreshold(execution.GetContext(), input, this->WriteOutput(execution, region), count, thresholds);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "InsideValue: " << +m_InsideValue << '\n';
    os << indent << "OutsideValue: " << +m_OutsideValue << '\n';
    os << indent << "Threshold: " << +m_Threshold << '\n';
  }

private:
  OutputPixelType m_InsideValue{ NumericTraits<OutputPixelType>::max() };
  OutputPixelType m_OutsideValue{};
  InputPixelType  m_Threshold{};
};
} // namespace itk

#endif
