// SPDX-License-Identifier: Apache-2.0
// Results that a filter keeps between updates must not outlive a write to its inputs, with or without Modified().
#include "itkCudaRegionGrowingImageFilter.h"
#include "itkCudaStreamedWatershedImageFilter.h"
#include "pipelines.h"
#include "support/reliefs.h"

namespace cudaseg::test
{
namespace
{
using Watershed = itk::CudaStreamedWatershedImageFilter<Floats>;
const Shape Size{ 16, 12 };

/** A plain with two pits. */
Floats::Pointer
Relief()
{
  Row pixels(Size.Count(), 100);
  pixels.front() = pixels.back() = 0;
  return MakeImage<2>(pixels, Size);
}

CUDASEG_BACKEND_SUITE(KeptResults);

TYPED_TEST(KeptResults, BasinsFollowAWriteToTheRelief)
{
  for (const itk::SizeValueType depth : { 0, 5 })
  {
    const auto relief = Relief();
    const auto filter = MakeFilter<Watershed>(TypeParam::value, relief);
    filter->SetSlabDepth(depth);
    filter->SetLevel(1);
    filter->Update();
    EXPECT_EQ(filter->GetNumberOfLabels(), 2U);
    relief->SetPixel(At(8), 0);
    filter->SetLevel(2);
    filter->Update();
    EXPECT_EQ(filter->GetNumberOfLabels(), 3U) << "depth " << depth;
  }
}

TYPED_TEST(KeptResults, BasinsFollowAWriteToTheMaskOrTheMarkers)
{
  for (const itk::SizeValueType depth : { 0, 5 })
  {
    const auto mask = MakeImage<2>(std::vector<uint8_t>(Size.Count(), 1), Size);
    const auto markers = MakeImage<2>(std::vector<uint32_t>(Size.Count(), 0), Size);
    markers->SetPixel(At(0), 7);
    const auto filter = MakeFilter<Watershed>(TypeParam::value, Relief());
    filter->SetSlabDepth(depth);
    filter->SetMaskImage(mask);
    filter->SetMarkerImage(markers);
    filter->MarkWatershedLineOn();
    EXPECT_EQ(Updated(filter)[5], 7U);
    mask->SetPixel(At(5), 0);
    filter->MarkWatershedLineOff();
    EXPECT_EQ(Updated(filter)[5], 0U) << "depth " << depth;
    markers->SetPixel(At(0), 9);
    filter->MarkWatershedLineOn();
    EXPECT_EQ(Updated(filter)[6], 9U) << "depth " << depth;
  }
}

TYPED_TEST(KeptResults, BasinsFollowAWriteToAnIntermediateOrBeforeOneThatIsMadeAgain)
{
  for (const itk::SizeValueType depth : { 0, 5 })
  {
    const auto root = Relief();
    const auto relief = Plus(root, 1, TypeParam::value);
    const auto filter = MakeFilter<Watershed>(TypeParam::value, relief->GetOutput());
    filter->SetSlabDepth(depth);
    const auto labelsAt = [&](double level) {
      filter->SetLevel(level);
      filter->Update();
      return filter->GetNumberOfLabels();
    };
    relief->ReleaseDataFlagOn();
    EXPECT_EQ(labelsAt(1), 2U);
    root->SetPixel(At(8), 0);
    EXPECT_EQ(labelsAt(2), 3U) << "depth " << depth;

    relief->ReleaseDataFlagOff();
    relief->UpdateLargestPossibleRegion();
    EXPECT_EQ(labelsAt(3), 3U);
    relief->GetOutput()->SetPixel(At(12), 0);
    EXPECT_EQ(labelsAt(4), 4U) << "depth " << depth;
  }
}

TYPED_TEST(KeptResults, OtherMarkersAreFollowedHoweverTheyAreGiven)
{
  for (const itk::SizeValueType depth : { 0, 5 })
  {
    const auto relief = Relief();
    const auto filter = MakeFilter<Watershed>(TypeParam::value, relief);
    filter->SetSlabDepth(depth);
    filter->SetLevel(1);
    EXPECT_EQ(Updated(filter)[1], 1U);
    filter->SetLevel(0);
    const auto markers = MakeImage<2>(std::vector<uint32_t>(Size.Count(), 0), Size);
    markers->SetPixel(At(0), 7);
    filter->SetMarkerImage(markers);
    EXPECT_EQ(Updated(filter).back(), 7U);
    markers->GetBufferPointer()[Size.Count() - 1] = 9;
    markers->Modified();
    EXPECT_EQ(Updated(filter).back(), 9U);
    filter->SetMarkerImage(nullptr);
    EXPECT_EQ(Updated(filter).back(), 2U);
    relief->SetPixel(At(8), 0);
    filter->SetMarkerImage(markers);
    filter->Update();
    filter->SetMarkerImage(nullptr);
    EXPECT_EQ(Updated(filter).back(), 3U) << "depth " << depth;
  }
}

TYPED_TEST(KeptResults, StreamedSegmentsFollowAWriteOnceTheOutputIsReleased)
{
  const Shape shape{ 16, 800 };
  const auto  image = MakeImage<2>(Noise<float>(shape, 200, 1), shape);
  const auto  filter = MakeFilter<itk::CudaRegionGrowingImageFilter<Floats>>(TypeParam::value, image);
  filter->SetScale(3);
  filter->UpdateOutputInformation();
  filter->SetMemoryBudget(filter->GetWholeMemoryBudget() - 1);
  const auto before = Updated(filter);
  EXPECT_TRUE(filter->GetStreamed());

  std::fill_n(image->GetBufferPointer(), 4, 1000.0F);
  filter->GetOutput()->ReleaseData();
  const auto after = Updated(filter);
  EXPECT_TRUE(after != before);
  filter->Modified();
  EXPECT_TRUE(SameBytes(after, Updated(filter)));
}

using KeptResultsOnDevice = OnDevice;

/** The launches that go from level 1 to level 2 when nothing else has happened. They leave out finding the basins. */
uint64_t
LaunchesForNewLevel()
{
  const auto filter = MakeFilter<Watershed>(Backend::Cuda, Relief());
  ResetCounters();
  filter->SetLevel(1);
  filter->Update();
  const uint64_t first = GetCounters().kernelLaunches;
  ResetCounters();
  filter->SetLevel(2);
  filter->Update();
  EXPECT_LT(GetCounters().kernelLaunches, first / 2);
  return GetCounters().kernelLaunches;
}

TEST_F(KeptResultsOnDevice, BasinsFollowAWriteThroughTheDevicePointerAndOtherwiseStay)
{
  const auto merging = LaunchesForNewLevel();
  const auto relief = Plus(Relief(), 0);
  const auto filter = MakeFilter<Watershed>(Backend::Cuda, relief->GetOutput());
  filter->SetLevel(1);
  filter->Update();
  ResetCounters();
  filter->SetLevel(2);
  filter->Update();
  EXPECT_EQ(GetCounters().kernelLaunches, merging);
  EXPECT_EQ(Transfers(), std::pair(0, 1));

  Context(On(Backend::Cuda)).Fill(relief->GetResidentOutput()->GetDevicePointer() + 8, 0, sizeof(float));
  filter->SetLevel(3);
  filter->Update();
  EXPECT_EQ(filter->GetNumberOfLabels(), 3U);
}

TEST_F(KeptResultsOnDevice, BasinsOutliveNewMarkers)
{
  const auto markers = MakeImage<2>(std::vector<uint32_t>(Size.Count(), 0), Size);
  markers->SetPixel(At(0), 7);
  const auto filter = MakeFilter<Watershed>(Backend::Cuda, Relief());
  const auto launches = [&] {
    ResetCounters();
    filter->Update();
    return GetCounters().kernelLaunches;
  };
  filter->SetMarkerImage(markers);
  const auto first = launches();
  markers->Modified();
  const auto again = launches();
  EXPECT_LT(again, first * 2 / 3);
  filter->SetMarkerImage(
    MakeImage<2>(std::vector(markers->GetBufferPointer(), markers->GetBufferPointer() + Size.Count()), Size));
  EXPECT_EQ(launches(), again);
}

TEST_F(KeptResultsOnDevice, BasinsOutliveALookAtTheRelief)
{
  const std::function<void(Add &)> looks[] = {
    [](Add & relief) { relief.GetOutput(); },
    [](Add & relief) { relief.Update(); },
    [](Add & relief) { EXPECT_EQ(static_cast<Floats *>(relief.GetResidentOutput())->GetPixel(At(1)), 100); },
  };
  const auto merging = LaunchesForNewLevel();
  for (const auto & look : looks)
  {
    const auto relief = Plus(Relief(), 0);
    const auto filter = MakeFilter<Watershed>(Backend::Cuda, relief->GetOutput());
    filter->SetLevel(1);
    filter->Update();
    look(*relief);
    ResetCounters();
    filter->SetLevel(2);
    filter->Update();
    EXPECT_EQ(GetCounters().kernelLaunches, merging);
  }
}
} // namespace
} // namespace cudaseg::test
