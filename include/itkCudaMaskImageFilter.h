// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaMaskImageFilter_h
#define itkCudaMaskImageFilter_h

#include "itkCudaTwoOperandImageFilterBase.h"
#include "cudaseg/filters/pointwise/pointwise.h"

namespace itk
{
/** \class CudaMaskImageFilter
 * \brief OutsideValue where the mask equals MaskingValue, and the input elsewhere.
 *
 * \code
 * auto inside = itk::CudaMaskImageFilter<Floats, Bytes>::New();
 * inside->SetInput(floats);
 * inside->SetMaskImage(mask);
 * inside->Update();
 * \endcode
 *
 * \sa MaskImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TMaskImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaMaskImageFilter
  : public CudaTwoOperandImageFilterBase<TInputImage, TMaskImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMaskImageFilter);

  using Self = CudaMaskImageFilter;
  using Superclass = CudaTwoOperandImageFilterBase<TInputImage, TMaskImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using MaskImageType = TMaskImage;
  using MaskPixelType = typename TMaskImage::PixelType;

  static_assert(cudaseg::IsPixelType<InputPixelType> || cudaseg::IsLabelType<InputPixelType>,
                "The pixel type must be uint8, int16, uint16, int32, uint32, uint64, float or double.");
  static_assert(cudaseg::IsPixelType<MaskPixelType> || cudaseg::IsLabelType<MaskPixelType>,
                "The pixel type must be uint8, int16, uint16, int32, uint32, uint64, float or double.");
  static_assert(std::is_same_v<InputPixelType, OutputPixelType>,
                "The input and the output must have one pixel type. Convert with CudaCastImageFilter.");

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaMaskImageFilter);

  void
  SetMaskImage(const MaskImageType * mask)
  {
    this->SetInput2(mask);
  }
  const MaskImageType *
  GetMaskImage() const
  {
    return dynamic_cast<const MaskImageType *>(this->ProcessObject::GetInput(1));
  }

  /** The default of both is 0. */
  itkSetMacro(MaskingValue, MaskPixelType);
  itkGetConstReferenceMacro(MaskingValue, MaskPixelType);
  itkSetMacro(OutsideValue, OutputPixelType);
  itkGetConstReferenceMacro(OutsideValue, OutputPixelType);

protected:
  CudaMaskImageFilter() = default;
  ~CudaMaskImageFilter() override = default;

  double
  GetSecondsPerPixel() const override
  {
    return cudaseg::cost::Pointwise;
  }

  void
  GeneratePixels(cudaseg::Context &                       context,
                 const cudaseg::Operand<InputPixelType> & input,
                 const cudaseg::Operand<MaskPixelType> &  mask,
                 OutputPixelType *                        output,
                 int64_t                                  count) override
  {
    cudaseg::Mask(context, input, mask, output, count, { m_MaskingValue, m_OutsideValue });
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "MaskingValue: " << +this->GetMaskingValue() << '\n';
    os << indent << "OutsideValue: " << +this->GetOutsideValue() << '\n';
  }

private:
  MaskPixelType   m_MaskingValue{};
  OutputPixelType m_OutsideValue{};
};
} // namespace itk

#endif
