// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaMultiplyImageFilter_h
#define itkCudaMultiplyImageFilter_h

#include "itkCudaArithmeticImageFilterBase.h"

namespace itk
{
/** \class CudaMultiplyImageFilter
 * \brief Multiplies two images, or an image and a constant. Integers wrap around.
 *
 * \code
 * auto product = itk::CudaMultiplyImageFilter<Floats>::New();
 * product->SetInput1(floats);
 * product->SetConstant2(0.5F);
 * product->Update();
 * \endcode
 *
 * \sa MultiplyImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage1, typename TInputImage2 = TInputImage1, typename TOutputImage = TInputImage1>
class ITK_TEMPLATE_EXPORT CudaMultiplyImageFilter
  : public CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Multiply>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMultiplyImageFilter);

  using Self = CudaMultiplyImageFilter;
  using Superclass =
    CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Multiply>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaMultiplyImageFilter);

protected:
  CudaMultiplyImageFilter() = default;
  ~CudaMultiplyImageFilter() override = default;
};
} // namespace itk

#endif
