// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaGrayscaleOpenCloseImageFilterBase_h
#define itkCudaGrayscaleOpenCloseImageFilterBase_h

#include "itkCudaMorphologyImageFilterBase.h"

namespace itk
{
/** \class CudaGrayscaleOpenCloseImageFilterBase
 * \brief What grey opening and closing share.
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaGrayscaleOpenCloseImageFilterBase
  : public CudaMorphologyImageFilterBase<TInputImage, TOutputImage, TKernel>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaGrayscaleOpenCloseImageFilterBase);

  using Self = CudaGrayscaleOpenCloseImageFilterBase;
  using Superclass = CudaMorphologyImageFilterBase<TInputImage, TOutputImage, TKernel>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::RegionType;
  using typename Superclass::SizeType;


  itkOverrideGetNameOfClassMacro(CudaGrayscaleOpenCloseImageFilterBase);

  /** Whether the first step's result goes on beyond the image, where the second step sees it. On by default. */
  itkSetMacro(SafeBorder, bool);
  itkGetConstReferenceMacro(SafeBorder, bool);
  itkBooleanMacro(SafeBorder);

protected:
  explicit CudaGrayscaleOpenCloseImageFilterBase(cudaseg::Morphology first)
    : m_First(first)
  {}
  ~CudaGrayscaleOpenCloseImageFilterBase() override = default;

  SizeType
  GetReach() const override
  {
    return this->GetRadius() + this->GetRadius();
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::GreyOpenOrClose(execution.GetContext(),
                             m_First,
                             input,
                             this->WriteOutput(execution, region),
                             CudaExecution::ShapeOf(region),
                             this->GetElement(),
                             m_SafeBorder ? cudaseg::Surround::Extended : cudaseg::Surround::Ignored);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "SafeBorder: " << (m_SafeBorder ? "On" : "Off") << '\n';
  }

private:
  cudaseg::Morphology m_First;
  bool                m_SafeBorder{ true };
};
} // namespace itk

#endif
