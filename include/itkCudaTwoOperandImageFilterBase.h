// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaTwoOperandImageFilterBase_h
#define itkCudaTwoOperandImageFilterBase_h

#include "itkCudaResidentInPlaceImageFilter.h"
#include "itkSimpleDataObjectDecorator.h"
#include "cudaseg/filters/pointwise/operand.h"

namespace itk
{
/** \class CudaTwoOperandImageFilterBase
 * \brief The inputs of a pointwise filter with two operands, one of which may be a constant.
 *
 * After InPlaceOn() the result is written over the first operand, if that is an image of the output's pixel type.
 *
 * \sa BinaryGeneratorImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage1, typename TInputImage2, typename TOutputImage>
class ITK_TEMPLATE_EXPORT CudaTwoOperandImageFilterBase
  : public CudaResidentInPlaceImageFilter<TInputImage1, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaTwoOperandImageFilterBase);

  using Self = CudaTwoOperandImageFilterBase;
  using Superclass = CudaResidentInPlaceImageFilter<TInputImage1, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using Input1ImageType = TInputImage1;
  using Input2ImageType = TInputImage2;
  using Input1ImagePixelType = typename TInputImage1::PixelType;
  using Input2ImagePixelType = typename TInputImage2::PixelType;
  using DecoratedInput1ImagePixelType = SimpleDataObjectDecorator<Input1ImagePixelType>;
  using DecoratedInput2ImagePixelType = SimpleDataObjectDecorator<Input2ImagePixelType>;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;

  static_assert(TInputImage1::ImageDimension == TInputImage2::ImageDimension, "The inputs must have one dimension.");

  itkOverrideGetNameOfClassMacro(CudaTwoOperandImageFilterBase);

  /** The first operand: an image, a constant that another filter computes, or a constant. */
  void
  SetInput1(const TInputImage1 * image)
  {
    this->SetNthInput(0, const_cast<TInputImage1 *>(image));
  }
  void
  SetInput1(const DecoratedInput1ImagePixelType * constant)
  {
    this->SetNthInput(0, const_cast<DecoratedInput1ImagePixelType *>(constant));
  }
  void
  SetInput1(const Input1ImagePixelType & constant)
  {
    this->SetConstant1(constant);
  }
  void
  SetConstant1(const Input1ImagePixelType & constant)
  {
    this->SetConstantAt(0, constant);
  }

  /** Throws if the first operand is not a constant. */
  const Input1ImagePixelType &
  GetConstant1() const
  {
    return this->template GetConstantAt<Input1ImagePixelType>(0);
  }

  /** The second operand: an image, a constant that another filter computes, or a constant. */
  void
  SetInput2(const TInputImage2 * image)
  {
    this->SetNthInput(1, const_cast<TInputImage2 *>(image));
  }
  void
  SetInput2(const DecoratedInput2ImagePixelType * constant)
  {
    this->SetNthInput(1, const_cast<DecoratedInput2ImagePixelType *>(constant));
  }
  void
  SetInput2(const Input2ImagePixelType & constant)
  {
    this->SetConstant2(constant);
  }
  void
  SetConstant2(const Input2ImagePixelType & constant)
  {
    this->SetConstantAt(1, constant);
  }

  /** Throws if the second operand is not a constant. */
  const Input2ImagePixelType &
  GetConstant2() const
  {
    return this->template GetConstantAt<Input2ImagePixelType>(1);
  }

  /** The second operand, as a constant. */
  void
  SetConstant(const Input2ImagePixelType & constant)
  {
    this->SetConstant2(constant);
  }
  const Input2ImagePixelType &
  GetConstant() const
  {
    return this->GetConstant2();
  }

protected:
  CudaTwoOperandImageFilterBase() { this->SetNumberOfRequiredInputs(2); }
  ~CudaTwoOperandImageFilterBase() override = default;

  /** Computes `count` pixels. The output may be the first operand's memory. */
  virtual void
  GeneratePixels(cudaseg::Context &                             context,
                 const cudaseg::Operand<Input1ImagePixelType> & first,
                 const cudaseg::Operand<Input2ImagePixelType> & second,
                 OutputPixelType *                              output,
                 int64_t                                        count) = 0;

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    const auto first = this->template ReadOperand<TInputImage1>(execution, 0, region);
    const auto second = this->template ReadOperand<TInputImage2>(execution, 1, region);
    this->GeneratePixels(execution.GetContext(),
                         first,
                         second,
                         this->WriteOutput(execution, region),
                         CudaExecution::ShapeOf(region).Count());
  }

  /** Null unless the operand is a constant. */
  template <typename TPixel>
  const TPixel *
  FindConstant(unsigned int index) const
  {
    const auto * input = dynamic_cast<const SimpleDataObjectDecorator<TPixel> *>(this->ProcessObject::GetInput(index));
    return input != nullptr ? &input->Get() : nullptr;
  }

  void
  GenerateOutputInformation() override
  {
    const DataObject * image =
      this->ProcessObject::GetInput(this->template FindConstant<Input1ImagePixelType>(0) != nullptr ? 1 : 0);
    if (dynamic_cast<const ImageBase<Superclass::ImageDimension> *>(image) == nullptr)
    {
      itkCudaInvalidInputMacro("both operands are constants; one must be an image");
    }
    this->GetOutput()->CopyInformation(image);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    if (const auto * constant = this->template FindConstant<Input1ImagePixelType>(0))
    {
      os << indent << "Constant1: " << +*constant << '\n';
    }
    if (const auto * constant = this->template FindConstant<Input2ImagePixelType>(1))
    {
      os << indent << "Constant2: " << +*constant << '\n';
    }
  }

private:
  template <typename TPixel>
  void
  SetConstantAt(unsigned int index, const TPixel & constant)
  {
    const auto input = SimpleDataObjectDecorator<TPixel>::New();
    input->Set(constant);
    this->SetNthInput(index, input);
  }

  template <typename TPixel>
  const TPixel &
  GetConstantAt(unsigned int index) const
  {
    const auto * constant = this->template FindConstant<TPixel>(index);
    if (constant == nullptr)
    {
      itkCudaInvalidInputMacro("operand " + std::to_string(index + 1) + " is not a constant");
    }
    return *constant;
  }

  template <typename TImage, typename TPixel = typename TImage::PixelType>
  cudaseg::Operand<TPixel>
  ReadOperand(CudaExecution & execution, unsigned int index, const RegionType & region) const
  {
    if (const auto * image = dynamic_cast<const TImage *>(this->ProcessObject::GetInput(index)))
    {
      return execution.Read(image, region);
    }
    return cudaseg::Operand<TPixel>::Constant(this->template GetConstantAt<TPixel>(index));
  }
};
} // namespace itk

#endif
