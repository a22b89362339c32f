// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaExpandLabelsImageFilter_h
#define itkCudaExpandLabelsImageFilter_h

#include "itkCudaResidentImageFilter.h"
#include "cudaseg/filters/expansion/expansion.h"

namespace itk
{
/** \class CudaExpandLabelsImageFilter
 * \brief Gives each pixel that is 0 the nearest label, if that is within a distance.
 *
 * Labels grow without overlap, as when cells are estimated from their nuclei. Distances are Euclidean and exact.
 *
 * \code
 * auto cells = itk::CudaExpandLabelsImageFilter<Labels>::New();
 * cells->SetInput(labels);
 * cells->SetDistance(3);
 * cells->Update();
 * \endcode
 *
 * \sa DanielssonDistanceMapImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaExpandLabelsImageFilter : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaExpandLabelsImageFilter);

  using Self = CudaExpandLabelsImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;

  static_assert(std::is_integral_v<InputPixelType>, "The pixel type must be an integer.");
  static_assert(std::is_same_v<InputPixelType, OutputPixelType>, "The output must have the input's pixel type.");

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaExpandLabelsImageFilter);

  /** How far labels grow. The default is 1. */
  itkSetMacro(Distance, double);
  itkGetConstMacro(Distance, double);

  /** Whether the distance is in physical units, and not in pixels. On by default. */
  itkSetMacro(UseImageSpacing, bool);
  itkGetConstReferenceMacro(UseImageSpacing, bool);
  itkBooleanMacro(UseImageSpacing);

protected:
  CudaExpandLabelsImageFilter() = default;
  ~CudaExpandLabelsImageFilter() override = default;

  bool
  NeedsWholeImage() const override
  {
    return true;
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    cudaseg::ExpansionOptions options{ m_Distance };
    for (unsigned int axis = 0; axis < Superclass::ImageDimension; ++axis)
    {
      options.spacing[axis] = m_UseImageSpacing ? std::abs(this->GetInput()->GetSpacing()[axis]) : 1;
    }
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::ExpandLabels(
      execution.GetContext(), input, this->WriteOutput(execution, region), CudaExecution::ShapeOf(region), options);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "Distance: " << m_Distance << '\n';
    os << indent << "UseImageSpacing: " << (m_UseImageSpacing ? "On" : "Off") << '\n';
  }

private:
  double m_Distance{ 1 };
  bool   m_UseImageSpacing{ true };
};
} // namespace itk

#endif
