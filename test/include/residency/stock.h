// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "itkCudaSmoothingGaussianImageFilter.h"
#include "itkCudaStreamedWatershedImageFilter.h"
#include "support/images.h"
#include "support/reliefs.h"

/** A test that a stock filter, between two of ours on the device, gives what it does in an all-CPU pipeline.
 * The arguments after the type are statements that set up `filter`, whose input is `input`. */
#define CUDASEG_STOCK_TEST(Name, Type, ...)                                                                            \
  TEST_F(StockFilter, Name)                                                                                            \
  {                                                                                                                    \
    ExpectSameAsOnCpu([](const Source & source) {                                                                      \
      const auto   filter = Type::New();                                                                               \
      const auto * input = source.Output<typename Type::InputImageType>();                                             \
      filter->SetInput(input);                                                                                         \
      __VA_ARGS__;                                                                                                     \
      return filter;                                                                                                   \
    });                                                                                                                \
  }

namespace cudaseg::test
{
using Floats = itk::Image<float, 2>;
using Labels = itk::Image<uint32_t, 2>;
using StockFilter = BackendTest<OnCuda>;

/** Two of our filters, whose outputs are on the device and nowhere else. */
class Source
{
public:
  explicit Source(Backend backend)
    : m_Smoothing(MakeFilter<itk::CudaSmoothingGaussianImageFilter<Floats>>(backend, Image(0)))
    , m_Watershed(MakeFilter<itk::CudaStreamedWatershedImageFilter<Floats>>(backend, m_Smoothing->GetOutput()))
  {}

  void
  UseImage(uint32_t seed) const
  {
    m_Smoothing->SetInput(Image(seed));
  }

  template <typename TImage>
  const TImage *
  Output() const
  {
    if constexpr (std::is_same_v<TImage, Floats>)
    {
      return m_Smoothing->GetOutput();
    }
    else
    {
      return m_Watershed->GetOutput();
    }
  }

  Backend
  LastBackend() const
  {
    return m_Smoothing->GetLastBackend();
  }

private:
  static Floats::Pointer
  Image(uint32_t seed)
  {
    return MakeImage<2>(Noise<float>({ 24, 20 }, 200, seed), { 24, 20 });
  }

  itk::CudaSmoothingGaussianImageFilter<Floats>::Pointer m_Smoothing;
  itk::CudaStreamedWatershedImageFilter<Floats>::Pointer m_Watershed;
};

/** Checks `result(source)` for two images in turn. For the second, stale host memory would hold the first. */
template <typename TMakeResult>
void
ExpectSameResults(const TMakeResult & makeResult)
{
  const Source onDevice(Backend::Cuda);
  const Source onCpu(Backend::Cpu);
  const auto   actual = makeResult(onDevice);
  const auto   expected = makeResult(onCpu);
  const auto   first = actual();
  EXPECT_TRUE(SameBytes(first, expected()));
  onDevice.UseImage(1);
  onCpu.UseImage(1);
  const auto second = actual();
  EXPECT_TRUE(SameBytes(second, expected()));
  EXPECT_NE(first, second) << "the result does not depend on the image, so it cannot show a stale one";
  EXPECT_EQ(onDevice.LastBackend(), Backend::Cuda);
}

template <typename TMakeStock>
void
ExpectSameAsOnCpu(const TMakeStock & makeStock)
{
  Backend backend = Backend::Cuda;
  ExpectSameResults([&](const Source & source) {
    const auto stock = makeStock(source);
    using Image = std::remove_pointer_t<decltype(stock->GetOutput())>;
    const auto last = MakeFilter<itk::CudaSmoothingGaussianImageFilter<Image>>(std::exchange(backend, Backend::Cpu),
                                                                               stock->GetOutput());
    return [stock, last] { return Updated(last); };
  });
}

template <template <typename, typename> class TFilter>
using OnFloats = TFilter<Floats, Floats>;

template <template <typename, typename> class TFilter>
using OnLabels = TFilter<Labels, Labels>;
} // namespace cudaseg::test
