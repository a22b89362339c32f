// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaClearBorderImageFilter_h
#define itkCudaClearBorderImageFilter_h

#include "itkCudaResidentImageFilter.h"
#include "cudaseg/filters/objects/objects.h"

namespace itk
{
/** \class CudaClearBorderImageFilter
 * \brief Sets the objects that touch the edge of the image to 0.
 *
 * An object is a connected set of pixels with one value other than 0, so the input may be a mask or labels.
 *
 * \code
 * auto inner = itk::CudaClearBorderImageFilter<Labels>::New();
 * inner->SetInput(labels);
 * inner->Update();
 * \endcode
 *
 * \sa BinaryGrindPeakImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaClearBorderImageFilter : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaClearBorderImageFilter);

  using Self = CudaClearBorderImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;
  using typename Superclass::SizeType;

  static_assert(std::is_integral_v<InputPixelType>, "The pixel type must be an integer.");
  static_assert(std::is_same_v<InputPixelType, OutputPixelType>, "The output must have the input's pixel type.");

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaClearBorderImageFilter);

  /** How many pixels at both ends of each axis count as the edge. The default is 1, and 0 spares an axis. */
  itkSetMacro(Width, SizeType);
  itkGetConstMacro(Width, SizeType);

  /** Sets it for all axes. */
  void
  SetWidth(SizeValueType width)
  {
    this->SetWidth(SizeType::Filled(width));
  }

  /** Whether pixels that share only an edge or a corner are connected. On by default. */
  itkSetMacro(FullyConnected, bool);
  itkGetConstReferenceMacro(FullyConnected, bool);
  itkBooleanMacro(FullyConnected);

protected:
  CudaClearBorderImageFilter() = default;
  ~CudaClearBorderImageFilter() override = default;

  bool
  NeedsWholeImage() const override
  {
    return true;
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    cudaseg::RimWidths rim{};
    for (unsigned int axis = 0; axis < Superclass::ImageDimension; ++axis)
    {
      rim[axis] = static_cast<int64_t>(std::min(m_Width[axis], region.GetSize(axis)));
    }
    const auto   connectivity = m_FullyConnected ? cudaseg::Connectivity::Corner : cudaseg::Connectivity::Face;
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::ClearBorder(execution.GetContext(),
                         input,
                         this->WriteOutput(execution, region),
                         CudaExecution::ShapeOf(region),
                         { connectivity, rim });
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "Width: " << m_Width << '\n';
    os << indent << "FullyConnected: " << (m_FullyConnected ? "On" : "Off") << '\n';
  }

private:
  SizeType m_Width{ SizeType::Filled(1) };
  bool     m_FullyConnected{ true };
};
} // namespace itk

#endif
