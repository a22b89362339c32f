// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaSignedMaurerDistanceMapImageFilter_h
#define itkCudaSignedMaurerDistanceMapImageFilter_h

#include "itkCudaResidentImageFilter.h"
#include "cudaseg/filters/distance/distance.h"

namespace itk
{
/** \class CudaSignedMaurerDistanceMapImageFilter
 * \brief The exact Euclidean distance to an object's contour, negative inside the object.
 *
 * The contour is the object's pixels that have background among their 8 or 26 neighbours.
 *
 * \code
 * auto distance = itk::CudaSignedMaurerDistanceMapImageFilter<Bytes, Floats>::New();
 * distance->SetInput(mask);
 * distance->SquaredDistanceOff();
 * distance->Update();
 * \endcode
 *
 * \sa SignedMaurerDistanceMapImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT CudaSignedMaurerDistanceMapImageFilter
  : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaSignedMaurerDistanceMapImageFilter);

  using Self = CudaSignedMaurerDistanceMapImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using Superclass::ImageDimension;
  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;

  itkCudaAssertPixelTypeMacro(InputPixelType);
  static_assert(std::is_same_v<OutputPixelType, float>, "The output pixel type must be float.");

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaSignedMaurerDistanceMapImageFilter);

  /** Every other value is object. The default is 0. */
  itkSetMacro(BackgroundValue, InputPixelType);
  itkGetConstReferenceMacro(BackgroundValue, InputPixelType);

  /** Swaps the signs. Off by default. */
  itkSetMacro(InsideIsPositive, bool);
  itkGetConstReferenceMacro(InsideIsPositive, bool);
  itkBooleanMacro(InsideIsPositive);

  /** Leaves out the square root, and keeps the sign. Off by default. */
  itkSetMacro(SquaredDistance, bool);
  itkGetConstReferenceMacro(SquaredDistance, bool);
  itkBooleanMacro(SquaredDistance);

  /** Measures in physical units, not pixels. On by default. */
  itkSetMacro(UseImageSpacing, bool);
  itkGetConstReferenceMacro(UseImageSpacing, bool);
  itkBooleanMacro(UseImageSpacing);

protected:
  CudaSignedMaurerDistanceMapImageFilter() = default;
  ~CudaSignedMaurerDistanceMapImageFilter() override = default;

  bool
  NeedsWholeImage() const override
  {
    return true;
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    cudaseg::DistanceOptions options;
    options.background = m_BackgroundValue;
    options.squared = m_SquaredDistance;
    for (unsigned int axis = 0; m_UseImageSpacing && axis < ImageDimension; ++axis)
    {
      options.spacing[axis] = std::abs(this->GetInput()->GetSpacing()[axis]);
    }
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::SignedDistanceToContour(execution.GetContext(),
                                     input,
                                     this->WriteOutput(execution, region),
                                     CudaExecution::ShapeOf(region),
                                     options,
                                     m_InsideIsPositive);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "BackgroundValue: " << +m_BackgroundValue << '\n';
    os << indent << "InsideIsPositive: " << (m_InsideIsPositive ? "On" : "Off") << '\n';
    os << indent << "SquaredDistance: " << (m_SquaredDistance ? "On" : "Off") << '\n';
    os << indent << "UseImageSpacing: " << (m_UseImageSpacing ? "On" : "Off") << '\n';
  }

private:
  InputPixelType m_BackgroundValue{};
  bool           m_InsideIsPositive{ false };
  bool           m_SquaredDistance{ false };
  bool           m_UseImageSpacing{ true };
};
} // namespace itk

#endif
