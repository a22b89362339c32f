// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaMorphologyImageFilterBase_h
#define itkCudaMorphologyImageFilterBase_h

#include "itkCudaResidentImageFilter.h"
#include "cudaseg/filters/morphology/morphology.h"

#include <algorithm>

namespace itk
{
/** \class CudaMorphologyImageFilterBase
 * \brief The structuring element that the erosion and dilation filters share.
 *
 * TKernel is an itk::Neighborhood, such as FlatStructuringElement or BinaryBallStructuringElement. Its cells above 0
 * belong to the element.
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage, typename TKernel>
class ITK_TEMPLATE_EXPORT CudaMorphologyImageFilterBase : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaMorphologyImageFilterBase);

  using Self = CudaMorphologyImageFilterBase;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using Superclass::ImageDimension;
  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::SizeType;
  using KernelType = TKernel;
  using RadiusType = SizeType;

  itkCudaAssertPixelTypeMacro(InputPixelType);
  static_assert(std::is_same_v<InputPixelType, OutputPixelType>, "The output must have the input's pixel type.");
  static_assert(TKernel::NeighborhoodDimension == ImageDimension, "The kernel must have the image's dimension.");

  itkOverrideGetNameOfClassMacro(CudaMorphologyImageFilterBase);

  /** The structuring element. The default is a box of radius 1. */
  void
  SetKernel(const KernelType & kernel)
  {
    if (m_Kernel != kernel)
    {
      this->Modified();
    }
    m_Kernel = kernel;
    m_Radius = kernel.GetRadius();
  }
  itkGetConstReferenceMacro(Kernel, KernelType);

  /** Makes the structuring element a box. */
  void
  SetRadius(const RadiusType & radius)
  {
    KernelType box;
    box.SetRadius(radius);
    std::fill(box.Begin(), box.End(), typename KernelType::PixelType{ 1 });
    this->SetKernel(box);
  }
  void
  SetRadius(SizeValueType radius)
  {
    this->SetRadius(RadiusType::Filled(radius));
  }
  itkGetConstReferenceMacro(Radius, RadiusType);

protected:
  CudaMorphologyImageFilterBase() { this->SetRadius(1); }
  ~CudaMorphologyImageFilterBase() override = default;

  cudaseg::StructuringElement
  GetElement() const
  {
    cudaseg::StructuringElement element{ CudaExecution::ShapeOf(ImageRegion<ImageDimension>(m_Kernel.GetSize())),
                                         std::vector<uint8_t>(m_Kernel.Size()) };
    std::transform(
      m_Kernel.Begin(), m_Kernel.End(), element.cells.begin(), [](auto cell) { return cell > decltype(cell){}; });
    return element;
  }

  SizeType
  GetReach() const override
  {
    return m_Radius;
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "Radius: " << m_Radius << '\n';
    os << indent << "Kernel: " << m_Kernel << '\n';
  }

private:
  KernelType m_Kernel;
  RadiusType m_Radius{};
};
} // namespace itk

#endif
