// SPDX-License-Identifier: Apache-2.0
#include "itkCudaResidentProcess.h"

#include "itkMultiThreaderBase.h"

#include <algorithm>

namespace itk
{
int
CudaThreadLimit(const ProcessObject & process)
{
  return static_cast<int>(std::min({ process.GetNumberOfWorkUnits(),
                                     process.GetMultiThreader()->GetMaximumNumberOfThreads(),
                                     MultiThreaderBase::GetGlobalMaximumNumberOfThreads() }));
}

ModifiedTimeType
CudaUpstreamChangeTime(ProcessObject & process)
{
  ModifiedTimeType             latest = 0;
  std::vector<ProcessObject *> processes{ &process };
  for (size_t next = 0; next < processes.size(); ++next)
  {
    for (const auto & input : processes[next]->GetInputs())
    {
      ProcessObject * source = input ? input->GetSource().GetPointer() : nullptr;
      // Generating an image modifies it just before its update time. A later modification is the user's,
      // and is gone once the image is released.
      if (input && (source == nullptr || (input->GetMTime() > input->GetUpdateMTime() && !input->GetDataReleased())))
      {
        latest = std::max(latest, input->GetMTime());
      }
      if (source != nullptr && std::find(processes.begin(), processes.end(), source) == processes.end())
      {
        latest = std::max(latest, source->GetMTime());
        processes.push_back(source);
      }
    }
  }
  return latest;
}
} // namespace itk
