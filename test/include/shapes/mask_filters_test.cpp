// SPDX-License-Identifier: Apache-2.0
// The filters that make and clean masks, beside ITK's. They share a file because ITK's take long to compile.
#include "itkBinaryFillholeImageFilter.h"
#include "itkBinaryMorphologicalClosingImageFilter.h"
#include "itkBinaryMorphologicalOpeningImageFilter.h"
#include "itkConnectedComponentImageFilter.h"
#include "itkCudaBinaryFillholeImageFilter.h"
#include "itkCudaBinaryMorphologicalClosingImageFilter.h"
#include "itkCudaBinaryMorphologicalOpeningImageFilter.h"
#include "itkCudaClearBorderImageFilter.h"
#include "itkCudaExpandLabelsImageFilter.h"
#include "itkCudaGrayscaleMorphologicalClosingImageFilter.h"
#include "itkCudaGrayscaleMorphologicalOpeningImageFilter.h"
#include "itkCudaLocalThresholdImageFilter.h"
#include "itkCudaOtsuThresholdImageFilter.h"
#include "itkCudaRemoveSmallObjectsImageFilter.h"
#include "itkFlatStructuringElement.h"
#include "itkGrayscaleMorphologicalClosingImageFilter.h"
#include "itkGrayscaleMorphologicalOpeningImageFilter.h"
#include "itkOtsuThresholdImageFilter.h"
#include "itkRelabelComponentImageFilter.h"
#include "itkSignedMaurerDistanceMapImageFilter.h"
#include "peers.h"

#include <cmath>
#include <set>

namespace cudaseg::test
{
namespace
{
using Bytes = itk::Image<uint8_t, 3>;
using Labels = itk::Image<uint32_t, 3>;
using Kernel = itk::FlatStructuringElement<3>;
using Values = std::vector<uint8_t>;

constexpr Shape g_Shape{ 34, 11, 9 };

/** Waves with noise, from about 10 to 240. */
Values
Waves()
{
  Values values = Noise<uint8_t>(g_Shape, 60, 1);
  for (int64_t i = 0; i < g_Shape.Count(); ++i)
  {
    const Voxel at = VoxelAt(g_Shape, i);
    values[i] += static_cast<uint8_t>(95 + 28 * (std::sin(0.5 * at.x) + std::sin(0.7 * at.y) + std::sin(0.9 * at.z)));
  }
  return values;
}

/** 255 where the waves are above a level, `other` where they are far below it, and 0 elsewhere. */
Bytes::Pointer
Above(int level, uint8_t other = 0)
{
  Values values = Waves();
  for (uint8_t & value : values)
  {
    value = value > level ? 255 : (value < level - 30 ? other : 0);
  }
  return MakeImage<3>(values, g_Shape);
}

/** Gives both filters the same settings. The result must differ from the input, so that the comparison means something.
 */
template <typename TOurs, typename TPeer, typename TSet>
void
ExpectAsItk(Backend backend, const Bytes::Pointer & image, const TSet & set)
{
  const auto ours = MakeFilter<TOurs>(backend, image);
  const auto peer = TPeer::New();
  peer->SetInput(image);
  set(*ours);
  set(*peer);
  const Values expected = Updated(peer);
  EXPECT_NE(expected, PixelsOf(image.GetPointer()));
  EXPECT_EQ(Streamed(ours->GetOutput()), std::vector<double>(expected.begin(), expected.end()))
    << ours->GetNameOfClass();
}

std::vector<uint32_t>
ComponentsByItk(const Bytes::Pointer & mask, bool fullyConnected, uint64_t minimumSize)
{
  const auto components = itk::ConnectedComponentImageFilter<Bytes, Labels>::New();
  const auto relabel = itk::RelabelComponentImageFilter<Labels, Labels>::New();
  components->SetInput(mask);
  components->SetFullyConnected(fullyConnected);
  relabel->SetInput(components->GetOutput());
  relabel->SetMinimumObjectSize(minimumSize);
  return Updated(relabel);
}

CUDASEG_BACKEND_SUITE(MaskFilters);

TYPED_TEST(MaskFilters, OpeningsAndClosingsEqualItk)
{
  const Backend backend = TypeParam::value;
  const auto    grey = MakeImage<3>(Waves(), g_Shape);
  const auto    ball = [](auto & filter) { filter.SetKernel(Kernel::Ball({ { 2, 1, 1 } })); };
  const auto    unsafe = [&](auto & filter) {
    ball(filter);
    filter.SafeBorderOff();
  };
  const auto withBorder = [&](const auto & set) {
    ExpectAsItk<itk::CudaGrayscaleMorphologicalOpeningImageFilter<Bytes, Bytes, Kernel>,
                itk::GrayscaleMorphologicalOpeningImageFilter<Bytes, Bytes, Kernel>>(backend, grey, set);
    ExpectAsItk<itk::CudaGrayscaleMorphologicalClosingImageFilter<Bytes, Bytes, Kernel>,
                itk::GrayscaleMorphologicalClosingImageFilter<Bytes, Bytes, Kernel>>(backend, grey, set);
    ExpectAsItk<itk::CudaBinaryMorphologicalClosingImageFilter<Bytes, Bytes, Kernel>,
                itk::BinaryMorphologicalClosingImageFilter<Bytes, Bytes, Kernel>>(backend, Above(150, 1), set);
  };
  withBorder(ball);
  withBorder(unsafe);
  ExpectAsItk<itk::CudaBinaryMorphologicalOpeningImageFilter<Bytes, Bytes, Kernel>,
              itk::BinaryMorphologicalOpeningImageFilter<Bytes, Bytes, Kernel>>(backend, Above(100, 1), ball);
}

TYPED_TEST(MaskFilters, FilledHolesEqualItk)
{
  for (const bool fully : { false, true })
  {
    ExpectAsItk<itk::CudaBinaryFillholeImageFilter<Bytes>, itk::BinaryFillholeImageFilter<Bytes>>(
      TypeParam::value, Above(65, 1), [&](auto & filter) { filter.SetFullyConnected(fully); });
  }
}

TYPED_TEST(MaskFilters, APictureHasNoBorderAlongZ)
{
  using Picture = itk::Image<uint8_t, 2>;
  const auto ring = MakeImage<2>(Values{ 0, 255, 0, 255, 7, 255, 0, 255, 0 }, { 3, 3 });
  EXPECT_EQ(Updated(MakeFilter<itk::CudaBinaryFillholeImageFilter<Picture>>(TypeParam::value, ring)),
            (Values{ 0, 255, 0, 255, 255, 255, 0, 255, 0 }));
  EXPECT_EQ(Updated(MakeFilter<itk::CudaClearBorderImageFilter<Picture>>(TypeParam::value, ring)),
            (Values{ 0, 0, 0, 0, 7, 0, 0, 0, 0 }));
}

TYPED_TEST(MaskFilters, OtsuEqualsItkForBytes)
{
  const auto image = MakeImage<3>(Waves(), g_Shape);
  const auto ours = MakeFilter<itk::CudaOtsuThresholdImageFilter<Bytes>>(TypeParam::value, image);
  const auto peer = itk::OtsuThresholdImageFilter<Bytes, Bytes>::New();
  peer->SetInput(image);
  EXPECT_TRUE(SameBytes(Updated(ours), Updated(peer)));
  EXPECT_EQ(ours->GetThreshold(), peer->GetThreshold());
}

TYPED_TEST(MaskFilters, TheLocalThresholdStreams)
{
  const auto make = [](Backend backend, itk::SizeValueType blockSize) {
    auto filter = MakeFilter<itk::CudaLocalThresholdImageFilter<Bytes>>(backend, MakeImage<3>(Waves(), g_Shape));
    filter->SetBlockSize(blockSize);
    filter->SetOffset(-3);
    return filter;
  };
  Context context(On(Backend::Cpu));
  Values  expected(g_Shape.Count());
  MarkAboveLocalMean(context, Waves().data(), expected.data(), g_Shape, { { 5, 5, 5 }, -3 });
  EXPECT_EQ(Streamed(make(TypeParam::value, 5)->GetOutput()), std::vector<double>(expected.begin(), expected.end()));
  EXPECT_THROW(make(TypeParam::value, 4)->Update(), itk::ExceptionObject);
}

TYPED_TEST(MaskFilters, SmallObjectsAndThoseOnTheBorderAreItksComponents)
{
  const auto mask = Above(165);
  for (const bool fully : { false, true })
  {
    const auto large = MakeFilter<itk::CudaRemoveSmallObjectsImageFilter<Bytes>>(TypeParam::value, mask);
    const auto inner = MakeFilter<itk::CudaClearBorderImageFilter<Bytes>>(TypeParam::value, mask);
    large->SetMinimumObjectSize(6);
    large->SetFullyConnected(fully);
    inner->SetWidth({ { 2, 1, 0 } });
    inner->SetFullyConnected(fully);

    const auto         kept = ComponentsByItk(mask, fully, 6);
    const auto         all = ComponentsByItk(mask, fully, 0);
    std::set<uint32_t> outer{ 0 };
    for (int64_t i = 0; i < g_Shape.Count(); ++i)
    {
      const Voxel at = VoxelAt(g_Shape, i);
      outer.insert(at.x < 2 || at.x >= g_Shape.nx - 2 || at.y == 0 || at.y == g_Shape.ny - 1 ? all[i] : 0);
    }
    Values expectedLarge(all.size());
    Values expectedInner(all.size());
    for (size_t i = 0; i < all.size(); ++i)
    {
      expectedLarge[i] = kept[i] != 0 ? 255 : 0;
      expectedInner[i] = outer.count(all[i]) == 0 ? 255 : 0;
    }
    EXPECT_TRUE(SameBytes(Updated(large), expectedLarge));
    EXPECT_TRUE(SameBytes(Updated(inner), expectedInner));
  }
}

TYPED_TEST(MaskFilters, LabelsExpandAsFarAsItksDistanceMapSays)
{
  const auto mask = Above(190);
  const auto ours = MakeFilter<itk::CudaExpandLabelsImageFilter<Bytes>>(TypeParam::value, mask);
  const auto peer = itk::SignedMaurerDistanceMapImageFilter<Bytes, itk::Image<float, 3>>::New();
  ours->SetDistance(2.25);
  peer->SetInput(mask);
  for (const bool physical : { true, false })
  {
    ours->SetUseImageSpacing(physical);
    peer->SetUseImageSpacing(physical);
    Values expected;
    for (const float distance : Updated(peer))
    {
      expected.push_back(distance <= 2.25F ? 255 : 0);
    }
    EXPECT_TRUE(SameBytes(Updated(ours), expected));
  }
}
} // namespace
} // namespace cudaseg::test
