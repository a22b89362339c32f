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
    const ModifiedTimeType before = input->GetUpdateMTime();
    resident->UpdateOutputDataOnEitherSide();
    resident->m_JustGenerated = input->GetUpdateMTime() != before;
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
    resident->m_JustGenerated = false;
    if (!resident->m_KeepOnDevice)
    {
      resident->ReleaseDeviceMemory(); // That copy would never be trusted again.
    }
  }
}

void
CudaResidentData::RefreshHostReaders(DataObject * output)
{
  if (const auto * resident = dynamic_cast<const CudaResidentData *>(output))
  {
    // A stock filter pulls its inputs in turn, and a later one may run this source again for another region.
    const bool pulled = resident->m_StockPullTime != 0 && resident->m_StockPullTime == output->GetPipelineMTime();
    if (pulled || (resident->m_HandedOver && !resident->m_KeepOnDevice))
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
