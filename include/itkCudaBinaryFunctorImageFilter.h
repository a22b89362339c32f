// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaBinaryFunctorImageFilter_h
#define itkCudaBinaryFunctorImageFilter_h

#include "itkCudaTwoOperandImageFilterBase.h"
#include "cudaseg/filters/pointwise/functor.h"

namespace itk
{
/** \class CudaBinaryFunctorImageFilter
 * \brief Applies a user's functor to each pair of pixels, on the CPU or a GPU.
 *
 * The functor's call operator is const and marked CUDASEG_HD. A .cu file compiles it: see cudaseg::CompiledFunctor.
 * The manual's page on arithmetic has an example.
 *
 * \sa BinaryFunctorImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage1, typename TInputImage2, typename TOutputImage, typename TFunctor>
class ITK_TEMPLATE_EXPORT CudaBinaryFunctorImageFilter
  : public CudaTwoOperandImageFilterBase<TInputImage1, TInputImage2, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaBinaryFunctorImageFilter);

  using Self = CudaBinaryFunctorImageFilter;
  using Superclass = CudaTwoOperandImageFilterBase<TInputImage1, TInputImage2, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::Input1ImagePixelType;
  using typename Superclass::Input2ImagePixelType;
  using typename Superclass::OutputPixelType;
  using FunctorType = TFunctor;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaBinaryFunctorImageFilter);

  void
  SetFunctor(const FunctorType & functor)
  {
    m_Functor = functor;
    this->Modified();
  }

  /** Call Modified() after changing the functor through this reference. */
  FunctorType &
  GetFunctor()
  {
    return m_Functor;
  }
  const FunctorType &
  GetFunctor() const
  {
    return m_Functor;
  }

protected:
  CudaBinaryFunctorImageFilter() = default;
  ~CudaBinaryFunctorImageFilter() override = default;

  void
  GeneratePixels(cudaseg::Context &                             context,
                 const cudaseg::Operand<Input1ImagePixelType> & first,
                 const cudaseg::Operand<Input2ImagePixelType> & second,
                 OutputPixelType *                              output,
                 int64_t                                        count) override
  {
    cudaseg::CompiledFunctor<TFunctor, OutputPixelType, Input1ImagePixelType, Input2ImagePixelType>::Run(
      context, count, m_Functor, output, first, second);
  }

private:
  FunctorType m_Functor{};
};
} // namespace itk

#endif
