// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaBinaryThresholdImageFilter_h
#define itkCudaBinaryThresholdImageFilter_h

#include "itkCudaResidentInPlaceImageFilter.h"
#include "itkSimpleDataObjectDecorator.h"
#include "cudaseg/filters/pointwise/pointwise.h"

namespace itk
{
/** \class CudaBinaryThresholdImageFilter
 * \brief InsideValue where LowerThreshold <= input <= UpperThreshold, and OutsideValue elsewhere and for NaN.
 *
 * \code
 * auto bright = itk::CudaBinaryThresholdImageFilter<Floats, Bytes>::New();
 * bright->SetInput(floats);
 * bright->SetLowerThreshold(100);
 * bright->SetInsideValue(1);
 * bright->Update();
 * \endcode
 *
 * \sa BinaryThresholdImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT CudaBinaryThresholdImageFilter
  : public CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaBinaryThresholdImageFilter);

  using Self = CudaBinaryThresholdImageFilter;
  using Superclass = CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using InputPixelObjectType = SimpleDataObjectDecorator<InputPixelType>;

  static_assert(cudaseg::IsPixelType<InputPixelType> || cudaseg::IsLabelType<InputPixelType>,
                "The pixel type must be uint8, int16, uint16, int32, uint32, uint64, float or double.");
  static_assert(cudaseg::IsPixelType<OutputPixelType> || cudaseg::IsLabelType<OutputPixelType>,
                "The pixel type must be uint8, int16, uint16, int32, uint32, uint64, float or double.");

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaBinaryThresholdImageFilter);

  /** The defaults are the input type's lowest and highest values. */
  void
  SetLowerThreshold(InputPixelType threshold)
  {
    this->SetThreshold("LowerThreshold", threshold);
  }
  void
  SetUpperThreshold(InputPixelType threshold)
  {
    this->SetThreshold("UpperThreshold", threshold);
  }

  /** For thresholds that another filter computes. ITK's macro would also overload the setters above for pointers, which
   * makes a literal 0 ambiguous. */
  void
  SetLowerThresholdInput(const InputPixelObjectType * threshold)
  {
    this->ProcessObject::SetInput("LowerThreshold", const_cast<InputPixelObjectType *>(threshold));
  }
  void
  SetUpperThresholdInput(const InputPixelObjectType * threshold)
  {
    this->ProcessObject::SetInput("UpperThreshold", const_cast<InputPixelObjectType *>(threshold));
  }

  itkGetDecoratedInputMacro(LowerThreshold, InputPixelType);
  itkGetDecoratedInputMacro(UpperThreshold, InputPixelType);

  /** The default is the output type's highest value. */
  itkSetMacro(InsideValue, OutputPixelType);
  itkGetConstReferenceMacro(InsideValue, OutputPixelType);

  /** The default is 0. */
  itkSetMacro(OutsideValue, OutputPixelType);
  itkGetConstReferenceMacro(OutsideValue, OutputPixelType);

protected:
  CudaBinaryThresholdImageFilter()
  {
    Self::SetLowerThreshold(NumericTraits<InputPixelType>::NonpositiveMin());
    Self::SetUpperThreshold(NumericTraits<InputPixelType>::max());
  }
  ~CudaBinaryThresholdImageFilter() override = default;

  double
  GetSecondsPerPixel() const override
  {
    return cudaseg::cost::Pointwise;
  }

  void
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    const cudaseg::Thresholds thresholds(
      this->GetLowerThreshold(), this->GetUpperThreshold(), m_InsideValue, m_OutsideValue);
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::BinaryThreshold(execution.GetContext(),
                             input,
                             this->WriteOutput(execution, region),
                             CudaExecution::ShapeOf(region).Count(),
                             thresholds);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "LowerThreshold: " << +this->GetLowerThreshold() << '\n';
    os << indent << "UpperThreshold: " << +this->GetUpperThreshold() << '\n';
    os << indent << "InsideValue: " << +this->GetInsideValue() << '\n';
    os << indent << "OutsideValue: " << +this->GetOutsideValue() << '\n';
  }

private:
  void
  SetThreshold(const char * name, InputPixelType threshold)
  {
    const auto * old = static_cast<const InputPixelObjectType *>(this->ProcessObject::GetInput(name));
    if (old == nullptr || old->GetSource() || old->Get() != threshold)
    {
      const auto decorated = InputPixelObjectType::New();
      decorated->Set(threshold);
      this->ProcessObject::SetInput(name, decorated);
    }
  }

  OutputPixelType m_InsideValue{ NumericTraits<OutputPixelType>::max() };
  OutputPixelType m_OutsideValue{};
};
} // namespace itk

#endif
