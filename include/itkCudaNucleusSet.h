// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaNucleusSet_h
#define itkCudaNucleusSet_h

#include "itkCudaCompatibility.h"
#include "itkImageBase.h"
#include "cudaseg/nuclei/nuclei.h"

namespace itk
{
/** \class CudaNucleusSet
 * \brief The nuclei that a CudaBirthDeathImageFilter found: each one's ellipse, outline and measures.
 *
 * \ingroup CudaSegmentation
 */
class CudaNucleusSet : public DataObject
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaNucleusSet);

  using Self = CudaNucleusSet;
  using Superclass = DataObject;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using PointType = ImageBase<2>::PointType;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaNucleusSet);

  /** `image` gives the geometry. */
  void
  SetNuclei(cudaseg::Nuclei nuclei, const ImageBase<2> & image);

  /** For reading many at once, and for the spread of their size. */
  const cudaseg::Nuclei &
  GetNuclei() const
  {
    return m_Nuclei;
  }

  SizeValueType
  GetNumberOfNuclei() const
  {
    return m_Nuclei.Count();
  }

  /** Labels run from 1. */
  cudaseg::Nucleus
  GetNucleus(SizeValueType label) const;

  /** Where a nucleus's centre, or a corner of its outline, lies in the image's physical space. */
  PointType
  GetPhysicalPoint(const cudaseg::Nucleus::Point & point) const;

  void
  Initialize() override;
  void
  Graft(const DataObject * data) override;

protected:
  CudaNucleusSet() = default;
  ~CudaNucleusSet() override = default;

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

private:
  cudaseg::Nuclei       m_Nuclei;
  ImageBase<2>::Pointer m_Geometry{ ImageBase<2>::New() };
};
} // namespace itk

#endif
