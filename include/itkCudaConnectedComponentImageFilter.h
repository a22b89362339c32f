// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaConnectedComponentImageFilter_h
#define itkCudaConnectedComponentImageFilter_h

#include "itkCudaResidentImageFilter.h"
#include "cudaseg/filters/components/components.h"

namespace itk
{
/** \class CudaConnectedComponentImageFilter
 * \brief Gives each connected set of non-zero pixels a label, in raster order of the sets' first pixels.
 *
 * \code
 * auto objects = itk::CudaConnectedComponentImageFilter<Bytes, Labels>::New();
 * objects->SetInput(mask);
 * objects->FullyConnectedOn();
 * objects->Update();
 * \endcode
 *
 * \sa ConnectedComponentImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TMaskImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaConnectedComponentImageFilter : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaConnectedComponentImageFilter);

  using Self = CudaConnectedComponentImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;
  using MaskImageType = TMaskImage;
  using MaskPixelType = typename TMaskImage::PixelType;
  using LabelType = IdentifierType;

  itkCudaAssertPixelTypeMacro(InputPixelType);
  itkCudaAssertPixelTypeMacro(MaskPixelType);
  itkCudaAssertLabelTypeMacro(OutputPixelType);

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaConnectedComponentImageFilter);

  /** Optional. Pixels where it is 0 belong to no object. */
  itkSetInputMacro(MaskImage, MaskImageType);
  itkGetInputMacro(MaskImage, MaskImageType);

  /** Whether pixels that share only an edge or a corner are connected. Off by default. */
  itkSetMacro(FullyConnected, bool);
  itkGetConstReferenceMacro(FullyConnected, bool);
  itkBooleanMacro(FullyConnected);

  /** The output where there is no object; 0 by default. Labels count up from 0 and leave it out. */
  itkSetMacro(BackgroundValue, OutputPixelType);
  itkGetConstMacro(BackgroundValue, OutputPixelType);

  /** The number of objects in the last run. */
  itkGetConstReferenceMacro(ObjectCount, LabelType);

protected:
  CudaConnectedComponentImageFilter() { this->AddOptionalInputName("MaskImage", 1); }
  ~CudaConnectedComponentImageFilter() override = default;

  bool
  NeedsWholeImage() const override
  {
    return true;
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    const auto *                        input = execution.Read(this->GetInput(), region);
    std::optional<cudaseg::ConstPixels> mask;
    if (this->GetMaskImage() != nullptr)
    {
      mask = execution.Read(this->GetMaskImage(), region);
    }
    m_ObjectCount = cudaseg::LabelComponents(execution.GetContext(),
                                             input,
                                             mask,
                                             this->WriteOutput(execution, region),
                                             CudaExecution::ShapeOf(region),
                                             { m_FullyConnected, m_BackgroundValue });
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "FullyConnected: " << (m_FullyConnected ? "On" : "Off") << '\n';
    os << indent << "BackgroundValue: " << m_BackgroundValue << '\n';
    os << indent << "ObjectCount: " << m_ObjectCount << '\n';
  }

private:
  bool            m_FullyConnected{ false };
  OutputPixelType m_BackgroundValue{};
  LabelType       m_ObjectCount{ 0 };
};
} // namespace itk

#endif
