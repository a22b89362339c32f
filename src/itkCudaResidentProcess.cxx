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
} // namespace itk
