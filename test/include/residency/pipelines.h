// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "itkCudaAddImageFilter.h"
#include "itkCudaSmoothingGaussianImageFilter.h"
#include "cudaseg/runtime/counters.h"
#include "support/images.h"

#include <utility>

namespace cudaseg::test
{
using Floats = itk::Image<float, 2>;
using Resident = itk::CudaResidentImage<float, 2>;
using Add = itk::CudaAddImageFilter<Floats>;
using Row = std::vector<float>;

inline Floats::Pointer
RowImage(const Row & pixels)
{
  return MakeImage<2>(pixels, { static_cast<int64_t>(pixels.size()) });
}

/** The index of a pixel of a RowImage. */
inline Floats::IndexType
At(int64_t x)
{
  return { { 3 + x, -1 } };
}

inline Resident::Pointer
ResidentRow(const Row & pixels)
{
  const auto plain = RowImage(pixels);
  const auto image = Resident::New();
  image->CopyInformation(plain);
  image->SetRegions(plain->GetBufferedRegion());
  image->Allocate();
  std::copy(pixels.begin(), pixels.end(), image->GetBufferPointer());
  return image;
}

inline Add::Pointer
Plus(const Floats * input, float constant, Backend backend = Backend::Cuda)
{
  const auto filter = MakeFilter<Add>(backend, input);
  filter->SetConstant2(constant);
  return filter;
}

/** Uploads and downloads since the last call. */
inline std::pair<int, int>
Transfers()
{
  const Counters counters = GetCounters();
  ResetCounters();
  return { static_cast<int>(counters.uploads), static_cast<int>(counters.downloads) };
}

class OnDevice : public BackendTest<OnCuda>
{
protected:
  OnDevice() { ResetCounters(); }
};
} // namespace cudaseg::test
