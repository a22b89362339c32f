// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaCastImageFilter_h
#define itkCudaCastImageFilter_h

#include "itkCudaResidentInPlaceImageFilter.h"
#include "cudaseg/filters/pointwise/pointwise.h"

namespace itk
{
/** \class CudaCastImageFilter
 * \brief Converts pixels as static_cast does.
 *
 * Integers wrap around. A real number that an integer type cannot hold becomes the nearest that it can, and NaN
 * becomes 0.
 *
 * \code
 * auto cast = itk::CudaCastImageFilter<Shorts, Floats>::New();
 * cast->SetInput(shorts);
 * cast->Update();
 * \endcode
 *
 * \sa CastImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT CudaCastImageFilter : public CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaCastImageFilter);

  using Self = CudaCastImageFilter;
  using Superclass = CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;

  itkCudaAssertPixelTypeMacro(InputPixelType);
  itkCudaAssertPixelTypeMacro(OutputPixelType);

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaCastImageFilter);

protected:
  CudaCastImageFilter() = default;
  ~CudaCastImageFilter() override = default;

  double
  GetSecondsPerPixel() const override
  {
    return cudaseg::cost::Pointwise;
  }

  void
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::Cast(
      execution.GetContext(), input, this->WriteOutput(execution, region), CudaExecution::ShapeOf(region).Count());
  }
};
} // namespace itk

#endif
