// SPDX-License-Identifier: Apache-2.0
#include "itkConnectedComponentImageFilter.h"
#include "itkCudaConnectedComponentImageFilter.h"
#include "itkCudaRelabelComponentImageFilter.h"
#include "itkCudaSignedMaurerDistanceMapImageFilter.h"
#include "itkRelabelComponentImageFilter.h"
#include "itkSignedMaurerDistanceMapImageFilter.h"
#include "peers.h"

#include <cmath>

namespace cudaseg::test
{
namespace
{
using Floats = itk::Image<float, 3>;
using WideLabels = itk::Image<uint64_t, 3>;
using PeerDistance = itk::SignedMaurerDistanceMapImageFilter<Doubles, Floats>;
using PeerComponents = itk::ConnectedComponentImageFilter<Doubles, WideLabels>;

/** Blobs of 1 and 2, some of which meet the border, on 0. */
std::vector<double>
Blobs(const Shape & shape)
{
  std::vector<double> pixels(shape.Count());
  for (int64_t i = 0; i < shape.Count(); ++i)
  {
    const Voxel  at = VoxelAt(shape, i);
    const double height = std::sin(0.3 * at.x) + std::cos(0.4 * at.y + 0.1 * at.x) + std::sin(0.5 * at.z);
    pixels[i] = height > 0.4 ? (height > 1.2 ? 2 : 1) : 0;
  }
  return pixels;
}

/** The signs of zeros are those of ITK 5.4, which older versions do not share. */
testing::AssertionResult
SameDistances(std::vector<float> ours, std::vector<float> peer)
{
  if constexpr (ITK_VERSION_MAJOR == 5 && ITK_VERSION_MINOR < 4)
  {
    std::replace(ours.begin(), ours.end(), -0.0F, 0.0F);
    std::replace(peer.begin(), peer.end(), -0.0F, 0.0F);
  }
  return SameBytes(ours, peer);
}

CUDASEG_BACKEND_SUITE(ObjectFilters);

TYPED_TEST(ObjectFilters, DistanceEqualsItk)
{
  // MakeImage's spacings are binary fractions, so neither filter rounds and the bytes are equal.
  ForEachImageType([](auto * type, const Shape & shape) {
    using Image = Pointee<decltype(type)>;
    using Ours = itk::CudaSignedMaurerDistanceMapImageFilter<Image, itk::Image<float, Image::ImageDimension>>;
    for (const auto & pixels : { Blobs(shape), std::vector<double>(shape.Count()) })
    {
      const auto ours = MakeFilter<Ours>(TypeParam::value, ImageOf<Image>(pixels, shape));
      const auto peer = PeerDistance::New();
      peer->SetInput(ImageOf<Doubles>(pixels, shape));
      EXPECT_TRUE(SameDistances(Updated(ours), Updated(peer)));
      for (const int flags : { 1, 2, 7, 12 })
      {
        const auto run = [&](const auto & filter) {
          filter->SetInsideIsPositive((flags & 1) != 0);
          filter->SetSquaredDistance((flags & 2) != 0);
          filter->SetUseImageSpacing((flags & 4) == 0);
          filter->SetBackgroundValue(flags < 7 ? 0 : (flags == 7 ? 1 : 2));
          return Updated(filter);
        };
        EXPECT_TRUE(SameDistances(run(ours), run(peer))) << flags;
      }
    }
  });
}

TYPED_TEST(ObjectFilters, StreamedDistanceIsWithinItksRoundingAtAnySpacing)
{
  // ITK rounds positions to float before it subtracts them. docs/filters/objects.md quotes the bound.
  const Shape shape{ 200, 12, 10 };
  const auto  image = MakeImage<3>(Blobs(shape), shape);
  image->SetSpacing(std::array{ 0.37, 0.41, 2.3 }.data());
  const auto ours = MakeFilter<itk::CudaSignedMaurerDistanceMapImageFilter<Doubles, Floats>>(TypeParam::value, image);
  const auto peer = PeerDistance::New();
  peer->SetInput(image);
  const std::vector<double> actual = Streamed(ours->GetOutput());
  const std::vector<float>  expected = Updated(peer);
  for (size_t i = 0; i < expected.size(); ++i)
  {
    ASSERT_NEAR(actual[i], expected[i], 3e-7 * 200 * 0.37);
  }
}

TYPED_TEST(ObjectFilters, ComponentsEqualItk)
{
  ForEachImageType([](auto * type, const Shape & shape) {
    using Image = Pointee<decltype(type)>;
    using Label = std::conditional_t<Image::ImageDimension == 3,
                                     uint64_t,
                                     std::conditional_t<sizeof(typename Image::PixelType) == 4, uint16_t, uint32_t>>;
    using Ours = itk::CudaConnectedComponentImageFilter<Image, itk::Image<Label, Image::ImageDimension>>;
    const auto pixels = Noise<double>(shape, 2, 1);
    const auto ours = MakeFilter<Ours>(TypeParam::value, ImageOf<Image>(pixels, shape));
    const auto peer = PeerComponents::New();
    peer->SetInput(ImageOf<Doubles>(pixels, shape));
    const auto expectEqual = [&] {
      EXPECT_TRUE(SameBytes(UpdatedAsDoubles(ours), UpdatedAsDoubles(peer)));
      EXPECT_EQ(ours->GetObjectCount(), peer->GetObjectCount());
    };
    expectEqual();
    ours->SetMaskImage(ImageOf<Image>(Blobs(shape), shape));
    peer->SetMaskImage(ImageOf<Doubles>(Blobs(shape), shape));
    expectEqual();
    ours->FullyConnectedOn();
    peer->FullyConnectedOn();
    ours->SetBackgroundValue(2);
    peer->SetBackgroundValue(2);
    expectEqual();
  });
}

template <typename TInput, typename TOutput>
void
ExpectRelabelEqualsItk(Backend backend, const Shape & shape, double step)
{
  std::vector<double> labels = Noise<double>(shape, 200, 4);
  std::for_each(labels.begin(), labels.end(), [&](double & label) { label *= step; });
  const auto ours =
    MakeFilter<itk::CudaRelabelComponentImageFilter<TInput, TOutput>>(backend, ImageOf<TInput>(labels, shape));
  const auto peer = itk::RelabelComponentImageFilter<WideLabels, WideLabels>::New();
  const auto image = ImageOf<WideLabels>(labels, shape);
  image->SetSpacing(std::array{ 0.75, 1.0, TInput::ImageDimension == 3 ? 1.25 : 1.0 }.data());
  peer->SetInput(image);
  for (const int minimum : { 5, 4, 0 })
  {
    EXPECT_TRUE(SameBytes(UpdatedAsDoubles(ours), UpdatedAsDoubles(peer)));
    EXPECT_EQ(ours->GetOriginalNumberOfObjects(), peer->GetOriginalNumberOfObjects());
    EXPECT_EQ(ours->GetNumberOfObjects(), peer->GetNumberOfObjects());
    EXPECT_EQ(ours->GetSizeOfObjectsInPixels(), peer->GetSizeOfObjectsInPixels());
    EXPECT_EQ(ours->GetSizeOfObjectsInPhysicalUnits(), peer->GetSizeOfObjectsInPhysicalUnits());
    for (const int label : { 0, 1, 199, 200 })
    {
      EXPECT_EQ(ours->GetSizeOfObjectInPixels(label), peer->GetSizeOfObjectInPixels(label));
      EXPECT_EQ(ours->GetSizeOfObjectInPhysicalUnits(label), peer->GetSizeOfObjectInPhysicalUnits(label));
    }
    ours->SetMinimumObjectSize(minimum);
    peer->SetMinimumObjectSize(minimum);
    ours->SetSortByObjectSize(minimum == 5);
    peer->SetSortByObjectSize(minimum == 5);
  }
}

TYPED_TEST(ObjectFilters, RelabelEqualsItk)
{
  ExpectRelabelEqualsItk<itk::Image<uint16_t, 2>, itk::Image<uint32_t, 2>>(TypeParam::value, { 37, 21 }, 1);
  ExpectRelabelEqualsItk<itk::Image<uint32_t, 2>, itk::Image<uint16_t, 2>>(TypeParam::value, { 37, 21 }, 2e7);
  ExpectRelabelEqualsItk<WideLabels, WideLabels>(TypeParam::value, { 17, 7, 6 }, 9e16);
}

TYPED_TEST(ObjectFilters, ComponentsAreRelabelledInPlaceAndStreamed)
{
  const Shape shape{ 34, 7, 6 };
  const auto  image = MakeImage<3>(Noise<double>(shape, 2, 5), shape);
  const auto  components =
    MakeFilter<itk::CudaConnectedComponentImageFilter<Doubles, WideLabels>>(TypeParam::value, image);
  const auto ours =
    MakeFilter<itk::CudaRelabelComponentImageFilter<WideLabels, WideLabels>>(TypeParam::value, components->GetOutput());
  const auto peerComponents = PeerComponents::New();
  const auto peer = itk::RelabelComponentImageFilter<WideLabels, WideLabels>::New();
  peerComponents->SetInput(image);
  peer->SetInput(peerComponents->GetOutput());
  ours->InPlaceOn();
  EXPECT_TRUE(SameBytes(Streamed(ours->GetOutput()), UpdatedAsDoubles(peer)));
  EXPECT_TRUE(components->GetOutput()->GetDataReleased());
}
} // namespace
} // namespace cudaseg::test
