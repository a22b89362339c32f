// SPDX-License-Identifier: Apache-2.0
#include "itkCudaResidentData.h"

#include "itkProcessObject.h"

namespace itk
{
CudaResidentData::~CudaResidentData() = default;

void
CudaResidentData::Pull(DataObject * input)
{
  if (auto * resident = dynamic_cast<CudaResidentData *>(input))
  {
    resident->UpdateOutputDataOnEitherSide();
  }
  else
  {
    input->UpdateOutputData();
  }
}

void
CudaResidentData::HandOver(DataObject * data)
{
  if (auto * resident = dynamic_cast<CudaResidentData *>(data))
  {
    resident->m_HandedOver = true;
    if (!resident->m_KeepOnDevice)
    {
      resident->UpdateHost();
    }
  }
}

void
CudaResidentData::HandOverWithSiblings(DataObject * data)
{
  HandOver(data);
  if (const auto source = data->GetSource())
  {
    for (const auto & output : source->GetOutputs())
    {
      HandOver(output);
    }
  }
}
} // namespace itk
