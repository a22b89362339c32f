// SPDX-License-Identifier: Apache-2.0

#include "itkCudaNucleusSet.h"

#include "itkCudaSegmentationError.h"

namespace itk
{
void
CudaNucleusSet::SetNuclei(cudaseg::Nuclei nuclei, const ImageBase<2> & image)
{
  m_Nuclei = std::move(nuclei);
  m_Geometry->CopyInformation(&image);
  this->Modified();
}

cudaseg::Nucleus
CudaNucleusSet::GetNucleus(SizeValueType label) const
{
  return CudaTranslateErrors(this->GetNameOfClass(), [&] { return m_Nuclei.Read(label, 1).front(); });
}

CudaNucleusSet::PointType
CudaNucleusSet::GetPhysicalPoint(const cudaseg::Nucleus::Point & point) const
{
  ContinuousIndex<double, 2> index;
  for (unsigned int axis = 0; axis < 2; ++axis)
  {
    index[axis] = static_cast<double>(m_Geometry->GetLargestPossibleRegion().GetIndex(axis)) + point[axis] - 0.5;
  }
  return m_Geometry->TransformContinuousIndexToPhysicalPoint<double>(index);
}

void
CudaNucleusSet::Initialize()
{
  Superclass::Initialize();
  m_Nuclei = {};
}

void
CudaNucleusSet::Graft(const DataObject * data)
{
  if (const auto * other = dynamic_cast<const Self *>(data))
  {
    this->SetNuclei(other->m_Nuclei, *other->m_Geometry);
  }
}

void
CudaNucleusSet::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "NumberOfNuclei: " << this->GetNumberOfNuclei() << '\n';
}
} // namespace itk
