// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaAbsImageFilter_h
#define itkCudaAbsImageFilter_h

#include "itkCudaResidentInPlaceImageFilter.h"
#include "cudaseg/filters/pointwise/pointwise.h"

namespace itk
{
/** \class CudaAbsImageFilter
 * \brief The absolute value. A signed integer type's lowest value stays as it is.
 *
 * \code
 * auto magnitude = itk::CudaAbsImageFilter<Floats>::New();
 * magnitude->SetInput(floats);
 * magnitude->Update();
 * \endcode
 *
 * \sa AbsImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaAbsImageFilter : public CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaAbsImageFilter);

  using Self = CudaAbsImageFilter;
  using Superclass = CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;

  itkCudaAssertPixelTypeMacro(InputPixelType);
  static_assert(std::is_same_v<InputPixelType, OutputPixelType>,
                "The input and the output must have one pixel type. Convert with CudaCastImageFilter.");

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaAbsImageFilter);

protected:
  CudaAbsImageFilter() = default;
  ~CudaAbsImageFilter() override = default;

  double
  GetSecondsPerPixel() const override
  {
    return cudaseg::cost::Pointwise;
  }

  void
  GenerateRegion(CudaExecution & execution, const typename Superclass::RegionType & region) override
  {
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::Abs(
      execution.GetContext(), input, this->WriteOutput(execution, region), CudaExecution::ShapeOf(region).Count());
  }
};
} // namespace itk

#endif
