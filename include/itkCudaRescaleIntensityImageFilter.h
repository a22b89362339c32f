// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaRescaleIntensityImageFilter_h
#define itkCudaRescaleIntensityImageFilter_h

#include "itkCudaResidentInPlaceImageFilter.h"
#include "cudaseg/filters/pointwise/rescale.h"

namespace itk
{
/** \class CudaRescaleIntensityImageFilter
 * \brief Maps the input's minimum and maximum linearly to OutputMinimum and OutputMaximum.
 *
 * The range is the whole image's, whatever region is requested. NaN takes no part in it, and becomes OutputMinimum in
 * an integer output.
 *
 * \code
 * auto bytes = itk::CudaRescaleIntensityImageFilter<Floats, Bytes>::New();
 * bytes->SetInput(floats);
 * bytes->SetOutputMinimum(0);
 * bytes->SetOutputMaximum(255);
 * bytes->Update();
 * \endcode
 *
 * \sa RescaleIntensityImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaRescaleIntensityImageFilter
  : public CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaRescaleIntensityImageFilter);

  using Self = CudaRescaleIntensityImageFilter;
  using Superclass = CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using RealType = double;

  itkCudaAssertPixelTypeMacro(InputPixelType);
  itkCudaAssertPixelTypeMacro(OutputPixelType);

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaRescaleIntensityImageFilter);

  /** The defaults are the output type's lowest and highest values. */
  itkSetMacro(OutputMinimum, OutputPixelType);
  itkGetConstReferenceMacro(OutputMinimum, OutputPixelType);
  itkSetMacro(OutputMaximum, OutputPixelType);
  itkGetConstReferenceMacro(OutputMaximum, OutputPixelType);

  /** What the last update found. The output is input * Scale + Shift. */
  itkGetConstReferenceMacro(InputMinimum, InputPixelType);
  itkGetConstReferenceMacro(InputMaximum, InputPixelType);
  itkGetConstReferenceMacro(Scale, RealType);
  itkGetConstReferenceMacro(Shift, RealType);

protected:
  CudaRescaleIntensityImageFilter() = default;
  ~CudaRescaleIntensityImageFilter() override = default;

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
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    cudaseg::Context & context = execution.GetContext();
    const int64_t      count = CudaExecution::ShapeOf(region).Count();
    const auto *       input = execution.Read(this->GetInput(), region);
    context.BeginPhase(0.3);
    const cudaseg::ValueRange range = cudaseg::FindRange(context, input, count);
    const cudaseg::LinearMap  map =
      cudaseg::FitRescale(cudaseg::ElementType::Of<InputPixelType>(),
                          range,
                          { static_cast<double>(m_OutputMinimum), static_cast<double>(m_OutputMaximum) });
    m_InputMinimum = static_cast<InputPixelType>(range.minimum);
    m_InputMaximum = static_cast<InputPixelType>(range.maximum);
    m_Scale = map.scale;
    m_Shift = map.shift;
    cudaseg::MapLinearly(context, input, this->WriteOutput(execution, region), count, map);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "OutputMinimum: " << +this->GetOutputMinimum() << '\n';
    os << indent << "OutputMaximum: " << +this->GetOutputMaximum() << '\n';
    os << indent << "InputMinimum: " << +this->GetInputMinimum() << '\n';
    os << indent << "InputMaximum: " << +this->GetInputMaximum() << '\n';
    os << indent << "Scale: " << +this->GetScale() << '\n';
    os << indent << "Shift: " << +this->GetShift() << '\n';
  }

private:
  OutputPixelType m_OutputMinimum{ NumericTraits<OutputPixelType>::NonpositiveMin() };
  OutputPixelType m_OutputMaximum{ NumericTraits<OutputPixelType>::max() };
  InputPixelType  m_InputMinimum{ NumericTraits<InputPixelType>::max() };
  InputPixelType  m_InputMaximum{};
  RealType        m_Scale{ 1 };
  RealType        m_Shift{ 0 };
};
} // namespace itk

#endif
