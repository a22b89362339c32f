// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaBinaryFillholeImageFilter_h
#define itkCudaBinaryFillholeImageFilter_h

#include "itkCudaResidentImageFilter.h"
#include "cudaseg/filters/objects/objects.h"

namespace itk
{
/** \class CudaBinaryFillholeImageFilter
 * \brief Gives the foreground's value to the pixels that it cuts off from the edge of the image.
 *
 * \code
 * auto fill = itk::CudaBinaryFillholeImageFilter<Bytes>::New();
 * fill->SetInput(mask);
 * fill->SetForegroundValue(1);
 * fill->Update();
 * \endcode
 *
 * \sa BinaryFillholeImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaBinaryFillholeImageFilter : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaBinaryFillholeImageFilter);

  using Self = CudaBinaryFillholeImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;

  static_assert(std::is_integral_v<InputPixelType>, "The pixel type must be an integer.");
  static_assert(std::is_same_v<InputPixelType, OutputPixelType>, "The output must have the input's pixel type.");

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaBinaryFillholeImageFilter);

  /** The value of the object. The default is the type's largest. */
  itkSetMacro(ForegroundValue, InputPixelType);
  itkGetConstMacro(ForegroundValue, InputPixelType);

  /** Whether the background also passes between pixels that share only an edge or a corner. Off by default. */
  itkSetMacro(FullyConnected, bool);
  itkGetConstReferenceMacro(FullyConnected, bool);
  itkBooleanMacro(FullyConnected);

protected:
  CudaBinaryFillholeImageFilter() = default;
  ~CudaBinaryFillholeImageFilter() override = default;

  bool
  NeedsWholeImage() const override
  {
    return true;
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    const auto connectivity = m_FullyConnected ? cudaseg::Connectivity::Corner : cudaseg::Connectivity::Face;
    const cudaseg::RimWidths rim{ 1, Superclass::ImageDimension > 1, Superclass::ImageDimension > 2 };
    const auto *             input = execution.Read(this->GetInput(), region);
    cudaseg::FillHoles(execution.GetContext(),
                       input,
                       this->WriteOutput(execution, region),
                       CudaExecution::ShapeOf(region),
                       { connectivity, rim, static_cast<double>(m_ForegroundValue) });
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "ForegroundValue: " << +m_ForegroundValue << '\n';
    os << indent << "FullyConnected: " << (m_FullyConnected ? "On" : "Off") << '\n';
  }

private:
  InputPixelType m_ForegroundValue{ NumericTraits<InputPixelType>::max() };
  bool           m_FullyConnected{ false };
};
} // namespace itk

#endif
