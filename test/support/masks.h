// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "itkImage.h"

#include <algorithm>
#include <vector>

namespace cudaseg::test
{
/** 255 where a volume is above the given percentile of its values, and 0 elsewhere. */
template <typename T>
itk::Image<uint8_t, 3>::Pointer
AbovePercentile(const itk::Image<T, 3> & volume, int percentile)
{
  const T *      first = volume.GetBufferPointer();
  std::vector<T> values(first, first + volume.GetPixelContainer()->Size());
  const auto     threshold = values.begin() + values.size() * percentile / 100;
  std::nth_element(values.begin(), threshold, values.end());
  auto mask = itk::Image<uint8_t, 3>::New();
  mask->CopyInformation(&volume);
  mask->SetRegions(volume.GetBufferedRegion());
  mask->Allocate();
  std::transform(
    first, first + values.size(), mask->GetBufferPointer(), [&](T value) { return value > *threshold ? 255 : 0; });
  return mask;
}
} // namespace cudaseg::test
