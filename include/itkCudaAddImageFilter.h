// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaAddImageFilter_h
#define itkCudaAddImageFilter_h

#include "itkCudaArithmeticImageFilterBase.h"

namespace itk
{
/** \class CudaAddImageFilter
 * \brief Adds two images, or an image and a constant. Integers wrap around.
 *
 * \code
 * auto sum = itk::CudaAddImageFilter<Floats>::New();
 * sum->SetInput1(floats);
 * sum->SetConstant2(100);
 * sum->Update();
 * \endcode
 *
 * \sa AddImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage1, typename TInputImage2 = TInputImage1, typename TOutputImage = TInputImage1>
class ITK_TEMPLATE_EXPORT CudaAddImageFilter
  : public CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Add>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaAddImageFilter);

  using Self = CudaAddImageFilter;
  using Superclass = CudaArithmeticImageFilterBase<TInputImage1, TInputImage2, TOutputImage, cudaseg::Arithmetic::Add>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaAddImageFilter);

protected:
  CudaAddImageFilter() = default;
  ~CudaAddImageFilter() override = default;
};
} // namespace itk

#endif
