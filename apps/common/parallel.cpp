// SPDX-License-Identifier: Apache-2.0
#include "common/parallel.h"

#include "itkMultiThreaderBase.h"

namespace cudaseg::app
{

void
SetThreadCount(unsigned count)
{
  itk::MultiThreaderBase::SetGlobalMaximumNumberOfThreads(count);
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(count);
}

unsigned
ThreadCount()
{
  return itk::MultiThreaderBase::GetGlobalDefaultNumberOfThreads();
}

void
ParallelFor(std::size_t count, const std::function<void(std::size_t)> & body)
{
  itk::MultiThreaderBase::New()->ParallelizeArray(0, count, body, nullptr);
}

} // namespace cudaseg::app
