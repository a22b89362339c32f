// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaWindow_h
#define itkCudaWindow_h

#include "itkCudaExecution.h"

namespace itk
{
/** One region's place within another, in the engine's terms. */
template <unsigned int VDimension>
cudaseg::Window
CudaWindowOf(const ImageRegion<VDimension> & part, const ImageRegion<VDimension> & whole)
{
  const auto corner = [&](unsigned int axis) {
    return axis < VDimension ? part.GetIndex(axis) - whole.GetIndex(axis) : 0;
  };
  return { CudaExecution::ShapeOf(whole), { corner(0), corner(1), corner(2) }, CudaExecution::ShapeOf(part) };
}
} // namespace itk

#endif
