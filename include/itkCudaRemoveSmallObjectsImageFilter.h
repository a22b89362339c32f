// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaRemoveSmallObjectsImageFilter_h
#define itkCudaRemoveSmallObjectsImageFilter_h

#include "itkCudaResidentImageFilter.h"
#include "cudaseg/filters/objects/objects.h"

namespace itk
{
/** \class CudaRemoveSmallObjectsImageFilter
 * \brief Sets small objects to 0. The others keep their values.
 *
 * In an image with one value besides 0, an object is a connected set of pixels. In any other, it is all the pixels of
 * one label.
 *
 * \code
 * auto large = itk::CudaRemoveSmallObjectsImageFilter<Labels>::New();
 * large->SetInput(labels);
 * large->SetMinimumObjectSize(20);
 * large->Update();
 * \endcode
 *
 * \sa CudaRelabelComponentImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = TInputImage>
class ITK_TEMPLATE_EXPORT CudaRemoveSmallObjectsImageFilter : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaRemoveSmallObjectsImageFilter);

  using Self = CudaRemoveSmallObjectsImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;

  static_assert(std::is_integral_v<InputPixelType>, "The pixel type must be an integer.");
  static_assert(std::is_same_v<InputPixelType, OutputPixelType>, "The output must have the input's pixel type.");

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaRemoveSmallObjectsImageFilter);

  /** Objects with fewer pixels are removed. The default is 64. */
  itkSetMacro(MinimumObjectSize, SizeValueType);
  itkGetConstMacro(MinimumObjectSize, SizeValueType);

  /** Whether pixels that share only an edge or a corner are connected. Off by default. */
  itkSetMacro(FullyConnected, bool);
  itkGetConstReferenceMacro(FullyConnected, bool);
  itkBooleanMacro(FullyConnected);

protected:
  CudaRemoveSmallObjectsImageFilter() = default;
  ~CudaRemoveSmallObjectsImageFilter() override = default;

  bool
  NeedsWholeImage() const override
  {
    return true;
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    const auto   connectivity = m_FullyConnected ? cudaseg::Connectivity::Corner : cudaseg::Connectivity::Face;
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::RemoveSmallObjects(execution.GetContext(),
                                input,
                                this->WriteOutput(execution, region),
                                CudaExecution::ShapeOf(region),
                                { m_MinimumObjectSize, connectivity });
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "MinimumObjectSize: " << m_MinimumObjectSize << '\n';
    os << indent << "FullyConnected: " << (m_FullyConnected ? "On" : "Off") << '\n';
  }

private:
  SizeValueType m_MinimumObjectSize{ 64 };
  bool          m_FullyConnected{ false };
};
} // namespace itk

#endif
