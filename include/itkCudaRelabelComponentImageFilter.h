// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaRelabelComponentImageFilter_h
#define itkCudaRelabelComponentImageFilter_h

#include "itkCudaResidentInPlaceImageFilter.h"
#include "cudaseg/filters/relabel/relabel.h"

#include <algorithm>
#include <vector>

namespace itk
{
/** \class CudaRelabelComponentImageFilter
 * \brief Renumbers the objects of a label image from 1, largest first, and can drop the small ones.
 *
 * 0 is the background. Objects of one size keep the order of their labels.
 *
 * \code
 * auto bySize = itk::CudaRelabelComponentImageFilter<Labels, Labels>::New();
 * bySize->SetInput(labels);
 * bySize->SetMinimumObjectSize(20);
 * bySize->Update();
 * \endcode
 *
 * \sa RelabelComponentImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT CudaRelabelComponentImageFilter
  : public CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaRelabelComponentImageFilter);

  using Self = CudaRelabelComponentImageFilter;
  using Superclass = CudaResidentInPlaceImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;
  using LabelType = InputPixelType;
  using ObjectSizeType = SizeValueType;
  using ObjectSizeInPixelsContainerType = std::vector<ObjectSizeType>;
  using ObjectSizeInPhysicalUnitsContainerType = std::vector<float>;

  itkCudaAssertLabelTypeMacro(InputPixelType);
  itkCudaAssertLabelTypeMacro(OutputPixelType);

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaRelabelComponentImageFilter);

  /** Objects with fewer pixels become background. The default is 0. */
  itkSetMacro(MinimumObjectSize, ObjectSizeType);
  itkGetConstMacro(MinimumObjectSize, ObjectSizeType);

  /** On by default. Off keeps the order of the labels. */
  itkSetMacro(SortByObjectSize, bool);
  itkGetConstMacro(SortByObjectSize, bool);
  itkBooleanMacro(SortByObjectSize);

  /** How many sizes Print lists. The default is 10. */
  itkSetMacro(NumberOfObjectsToPrint, SizeValueType);
  itkGetConstReferenceMacro(NumberOfObjectsToPrint, SizeValueType);

  /** The objects in the last run's input, and those in its output. */
  itkGetConstMacro(OriginalNumberOfObjects, SizeValueType);
  SizeValueType
  GetNumberOfObjects() const
  {
    return m_SizeOfObjectsInPixels.size();
  }

  /** The sizes of the output's objects; label 1 comes first. */
  const ObjectSizeInPixelsContainerType &
  GetSizeOfObjectsInPixels() const
  {
    return m_SizeOfObjectsInPixels;
  }
  const ObjectSizeInPhysicalUnitsContainerType &
  GetSizeOfObjectsInPhysicalUnits() const
  {
    return m_SizeOfObjectsInPhysicalUnits;
  }

  /** 0 for the background, and for a label that is not in the output. */
  ObjectSizeType
  GetSizeOfObjectInPixels(LabelType label) const
  {
    return label > 0 && label <= this->GetNumberOfObjects() ? m_SizeOfObjectsInPixels[label - 1] : 0;
  }
  float
  GetSizeOfObjectInPhysicalUnits(LabelType label) const
  {
    return label > 0 && label <= this->GetNumberOfObjects() ? m_SizeOfObjectsInPhysicalUnits[label - 1] : 0;
  }

protected:
  CudaRelabelComponentImageFilter() = default;
  ~CudaRelabelComponentImageFilter() override = default;

  bool
  NeedsWholeImage() const override
  {
    return true;
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    const cudaseg::Relabelling relabelling(execution.GetContext(),
                                           execution.Read(this->GetInput(), region),
                                           CudaExecution::ShapeOf(region).Count(),
                                           cudaseg::ElementType::Of<OutputPixelType>(),
                                           { m_MinimumObjectSize, m_SortByObjectSize });
    float                      pixelSize = 1;
    for (const double spacing : this->GetInput()->GetSpacing())
    {
      pixelSize = static_cast<float>(pixelSize * spacing);
    }
    m_OriginalNumberOfObjects = relabelling.OriginalCount();
    m_SizeOfObjectsInPixels.assign(relabelling.Sizes().begin(), relabelling.Sizes().end());
    m_SizeOfObjectsInPhysicalUnits.resize(m_SizeOfObjectsInPixels.size());
    std::transform(m_SizeOfObjectsInPixels.begin(),
                   m_SizeOfObjectsInPixels.end(),
                   m_SizeOfObjectsInPhysicalUnits.begin(),
                   [&](ObjectSizeType pixels) { return static_cast<float>(pixels) * pixelSize; });
    relabelling.Write(this->WriteOutput(execution, region));
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "MinimumObjectSize: " << m_MinimumObjectSize << '\n';
    os << indent << "SortByObjectSize: " << (m_SortByObjectSize ? "On" : "Off") << '\n';
    os << indent << "NumberOfObjectsToPrint: " << m_NumberOfObjectsToPrint << '\n';
    os << indent << "OriginalNumberOfObjects: " << m_OriginalNumberOfObjects << '\n';
    os << indent << "NumberOfObjects: " << this->GetNumberOfObjects() << '\n';
    for (SizeValueType i = 0; i < std::min(m_NumberOfObjectsToPrint, this->GetNumberOfObjects()); ++i)
    {
      os << indent << "Object #" << i + 1 << ": " << m_SizeOfObjectsInPixels[i] << " pixels, "
         << m_SizeOfObjectsInPhysicalUnits[i] << " physical units" << '\n';
    }
  }

private:
  ObjectSizeType                         m_MinimumObjectSize{ 0 };
  bool                                   m_SortByObjectSize{ true };
  SizeValueType                          m_NumberOfObjectsToPrint{ 10 };
  SizeValueType                          m_OriginalNumberOfObjects{ 0 };
  ObjectSizeInPixelsContainerType        m_SizeOfObjectsInPixels;
  ObjectSizeInPhysicalUnitsContainerType m_SizeOfObjectsInPhysicalUnits;
};
} // namespace itk

#endif
