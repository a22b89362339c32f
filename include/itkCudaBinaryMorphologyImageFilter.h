// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaBinaryMorphologyImageFilter_h
#define itkCudaBinaryMorphologyImageFilter_h

#include "itkCudaMorphologyImageFilterBase.h"

namespace itk
{
/** \class CudaBinaryMorphologyImageFilter
 * \brief What binary erosion and dilation share.
 *
 * Pixels that leave the foreground become background. Those that are foreground neither before nor after keep their
 * value, so one label of a label image can be changed by itself.
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaBinaryMorphologyImageFilter
  : public CudaMorphologyImageFilterBase<TInputImage, TOutputImage, TKernel>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaBinaryMorphologyImageFilter);

  using Self = CudaBinaryMorphologyImageFilter;
  using Superclass = CudaMorphologyImageFilterBase<TInputImage, TOutputImage, TKernel>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;

  itkOverrideGetNameOfClassMacro(CudaBinaryMorphologyImageFilter);

  /** The value of the object. The default is the type's largest. */
  itkSetMacro(ForegroundValue, InputPixelType);
  itkGetConstMacro(ForegroundValue, InputPixelType);

  /** The value for pixels that leave the object. The default is the type's lowest. */
  itkSetMacro(BackgroundValue, OutputPixelType);
  itkGetConstMacro(BackgroundValue, OutputPixelType);

  /** Whether the object goes on beyond the image. By default it is on for erosion and off for dilation. */
  itkSetMacro(BoundaryToForeground, bool);
  itkGetConstReferenceMacro(BoundaryToForeground, bool);
  itkBooleanMacro(BoundaryToForeground);

protected:
  explicit CudaBinaryMorphologyImageFilter(cudaseg::Morphology operation)
    : m_Operation(operation)
    , m_BoundaryToForeground(operation == cudaseg::Morphology::Erode)
  {}
  ~CudaBinaryMorphologyImageFilter() override = default;

  void
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    const cudaseg::BinaryMorphologyOptions options{ static_cast<double>(m_ForegroundValue),
                                                    static_cast<double>(m_BackgroundValue),
                                                    m_BoundaryToForeground };
    const auto *                           input = execution.Read(this->GetInput(), region);
    cudaseg::BinaryMorphology(execution.GetContext(),
                              m_Operation,
                              input,
                              this->WriteOutput(execution, region),
                              CudaExecution::ShapeOf(region),
                              this->GetElement(),
                              options);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "ForegroundValue: " << +m_ForegroundValue << '\n';
    os << indent << "BackgroundValue: " << +m_BackgroundValue << '\n';
    os << indent << "BoundaryToForeground: " << (m_BoundaryToForeground ? "On" : "Off") << '\n';
  }

private:
  cudaseg::Morphology m_Operation;
  InputPixelType      m_ForegroundValue{ NumericTraits<InputPixelType>::max() };
  OutputPixelType     m_BackgroundValue{ NumericTraits<OutputPixelType>::NonpositiveMin() };
  bool                m_BoundaryToForeground;
};
} // namespace itk

#endif
