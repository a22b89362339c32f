// SPDX-License-Identifier: Apache-2.0
#include "itkCudaSegmentationError.h"

namespace itk
{
CudaSegmentationError::CudaSegmentationError(const char *           file,
                                             unsigned int           line,
                                             const cudaseg::Error & error,
                                             const char *           location)
  : ExceptionObject(file, line, error.what(), location)
  , m_Kind(error.Kind())
{}

CudaSegmentationError::~CudaSegmentationError() = default;
} // namespace itk
