// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaResidentInPlaceImageFilter_h
#define itkCudaResidentInPlaceImageFilter_h

#include "itkCudaResidentImageFilter.h"
#include "itkInPlaceImageFilter.h"

#include <utility>

namespace itk
{
/** \class CudaResidentInPlaceImageFilter
 * \brief A CudaResidentImageFilter that, after InPlaceOn(), writes over its first input and then releases it.
 *
 * WriteOutput may then return the memory that the input was read from. After calling it a subclass must allocate
 * nothing, because Auto could no longer start again on the CPU.
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaResidentInPlaceImageFilter
  : public CudaResidentImageFilter<TInputImage, TOutputImage, InPlaceImageFilter<TInputImage, TOutputImage>>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaResidentInPlaceImageFilter);

  using Self = CudaResidentInPlaceImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage, InPlaceImageFilter<TInputImage, TOutputImage>>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;

  itkOverrideGetNameOfClassMacro(CudaResidentInPlaceImageFilter);

  bool
  CanRunInPlace() const override
  {
    return std::is_same_v<InputPixelType, OutputPixelType>;
  }

protected:
  CudaResidentInPlaceImageFilter() { this->InPlaceOff(); }
  ~CudaResidentInPlaceImageFilter() override = default;

  OutputPixelType *
  WriteOutput(CudaExecution & execution, const RegionType & region) override
  {
    // The first input may also be a constant.
    auto * input = dynamic_cast<Image<OutputPixelType, Superclass::ImageDimension> *>(this->ProcessObject::GetInput(0));
    const bool inPlace = input != nullptr && this->GetInPlace() && this->CanRunInPlace() &&
                         input->GetBufferedRegion() == region && this->GetOutput()->GetRequestedRegion() == region &&
                         CudaExecution::MayOverwrite(input);
    if (inPlace)
    {
      this->GetOutput()->SetPixelContainer(input->GetPixelContainer());
    }
    OutputPixelType * pixels = Superclass::WriteOutput(execution, region);
    m_Overwritten = inPlace ? input : nullptr;
    return pixels;
  }

  void
  ReleaseInputs() override
  {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): InPlaceImageFilter does not know whether this class ran in place.
    ProcessObject::ReleaseInputs();
    this->ReleaseOverwritten();
  }

  void
  DiscardOutputs() override
  {
    Superclass::DiscardOutputs();
    this->ReleaseOverwritten();
  }

private:
  void
  ReleaseOverwritten()
  {
    if (DataObject * input = std::exchange(m_Overwritten, nullptr))
    {
      input->ReleaseData();
    }
  }

  DataObject * m_Overwritten{ nullptr };
};
} // namespace itk

#endif
