// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaUnaryFunctorImageFilter_h
#define itkCudaUnaryFunctorImageFilter_h

#include "itkCudaResidentInPlaceImageFilter.h"
#include "cudaseg/filters/pointwise/functor.h"

namespace itk
{
/** \class CudaUnaryFunctorImageFilter
 * \brief Applies a user's functor to each pixel, on the CPU or a GPU.
 *
 * The functor's call operator is const and marked CUDASEG_HD. A .cu file compiles it: see cudaseg::CompiledFunctor.
 * The manual's page on arithmetic has an example.
 *
 * \sa UnaryFunctorImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TFunctor>
class ITK_TEMPLATE_EXPORT CudaUnaryFunctorImageFilter : public CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaUnaryFunctorImageFilter);

  using Self = CudaUnaryFunctorImageFilter;
  using Superclass = CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using FunctorType = TFunctor;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaUnaryFunctorImageFilter);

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
  CudaUnaryFunctorImageFilter() = default;
  ~CudaUnaryFunctorImageFilter() override = default;

  void
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::CompiledFunctor<TFunctor, OutputPixelType, InputPixelType>::Run(execution.GetContext(),
                                                                             CudaExecution::ShapeOf(region).Count(),
                                                                             m_Functor,
                                                                             this->WriteOutput(execution, region),
                                                                             input);
  }

private:
  FunctorType m_Functor{};
};
} // namespace itk

#endif
