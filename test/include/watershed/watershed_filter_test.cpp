// SPDX-License-Identifier: Apache-2.0
#include "itkCudaGradientMagnitudeGaussianImageFilter.h"
#include "itkCudaStreamedWatershedImageFilter.h"
#include "itkIndexRange.h"
#include "itkStreamingImageFilter.h"
#include "cudaseg/runtime/counters.h"
#include "support/geometry.h"
#include "support/images.h"
#include "support/reliefs.h"

#include <sys/wait.h>
#include <unistd.h>

namespace cudaseg::test
{
namespace
{
using Bytes = itk::Image<uint8_t, 3>;
using Labels = itk::Image<uint32_t, 3>;
using Filter = itk::CudaStreamedWatershedImageFilter<Bytes>;
const Shape Size{ 30, 20, 10 };

Bytes::Pointer
Relief()
{
  return MakeImage<3>(Noise<uint8_t>(Size, 50, 1), Size);
}

CUDASEG_BACKEND_SUITE(WatershedFilter);

TYPED_TEST(WatershedFilter, KeepsTheGridAndHonoursTheMask)
{
  const auto relief = MakeImage<2>(std::vector<int16_t>{ 0, 5, 5, 5, 5, 5, 5, 0 }, { 8 });
  const auto filter =
    MakeFilter<itk::CudaStreamedWatershedImageFilter<itk::Image<int16_t, 2>, itk::Image<uint64_t, 2>>>(TypeParam::value,
                                                                                                       relief);
  EXPECT_EQ(Updated(filter), (std::vector<uint64_t>{ 1, 1, 1, 1, 2, 2, 2, 2 }));
  EXPECT_EQ(filter->GetLastBackend(), TypeParam::value);
  EXPECT_EQ(filter->GetOutput()->GetBufferedRegion(), relief->GetBufferedRegion());
  ExpectSameGeometry(*filter->GetOutput(), *relief);

  filter->SetMaskImage(MakeImage<2>(std::vector<uint8_t>{ 1, 0, 1, 0, 1, 1, 1, 1 }, { 8 }));
  EXPECT_EQ(Updated(filter), (std::vector<uint64_t>{ 1, 0, 2, 0, 3, 3, 3, 3 }));
  EXPECT_EQ(filter->GetNumberOfLabels(), 3U);

  filter->SetMaskImage(MakeImage<2>(std::vector<uint8_t>(9, 1), { 9 }));
  EXPECT_THROW(filter->Update(), itk::CudaSegmentationError);
}

TYPED_TEST(WatershedFilter, ReliefStaysOnTheDevice)
{
  const auto run = [](Backend backend) {
    const auto gradient = MakeFilter<itk::CudaGradientMagnitudeGaussianImageFilter<Bytes>>(backend, Relief());
    return Updated(
      MakeFilter<itk::CudaStreamedWatershedImageFilter<itk::Image<float, 3>>>(backend, gradient->GetOutput()));
  };
  ResetCounters();
  EXPECT_TRUE(SameBytes(run(TypeParam::value), run(Backend::Cpu)));
  const uint64_t voxels = TypeParam::value == Backend::Cuda ? Size.Count() : 0;
  EXPECT_EQ(GetCounters().uploadedBytes, voxels);
  EXPECT_EQ(GetCounters().downloadedBytes, 4 * voxels);
}

TYPED_TEST(WatershedFilter, StreamedConsumerRunsItOnce)
{
  const auto filter = MakeFilter<Filter>(TypeParam::value, Relief());
  int        runs = 0;
  filter->AddObserver(itk::StartEvent(), [&](const itk::EventObject &) { ++runs; });
  const auto streamer = itk::StreamingImageFilter<Labels, Labels>::New();
  streamer->SetInput(filter->GetOutput());
  streamer->SetNumberOfStreamDivisions(5);
  EXPECT_TRUE(SameBytes(Updated(streamer), Updated(MakeFilter<Filter>(Backend::Cpu, Relief()))));
  EXPECT_EQ(runs, 1);
}

TYPED_TEST(WatershedFilter, ReportsProgressAndRunsAgainAfterAnAbort)
{
  const auto         filter = MakeFilter<Filter>(TypeParam::value, Relief());
  std::vector<float> progress;
  bool               abort = true;
  int                aborts = 0;
  filter->AddObserver(itk::AbortEvent(), [&](const itk::EventObject &) { ++aborts; });
  filter->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject &) {
    progress.push_back(filter->GetProgress());
    filter->SetAbortGenerateData(abort && progress.back() > 0.3);
  });
  EXPECT_THROW(filter->Update(), itk::ProcessAborted);
  EXPECT_EQ(aborts, 1);

  abort = false;
  progress.clear();
  EXPECT_TRUE(SameBytes(Updated(filter), Updated(MakeFilter<Filter>(Backend::Cpu, Relief()))));
  EXPECT_TRUE(std::is_sorted(progress.begin(), progress.end()));
  EXPECT_EQ(progress.front(), 0);
  EXPECT_EQ(progress.back(), 1);
}

TYPED_TEST(WatershedFilter, UnallocatedInputIsRefused)
{
  const auto relief = Bytes::New();
  relief->SetRegions(Bytes::SizeType::Filled(5));
  EXPECT_THROW(MakeFilter<Filter>(TypeParam::value, relief)->Update(), itk::CudaSegmentationError);
}

TYPED_TEST(WatershedFilter, RunsInAForkedChild)
{
  const Shape                 shape{ 64, 64, 40 };
  const auto                  relief = MakeImage<3>(Noise<uint8_t>(shape, 50, 1), shape);
  const std::vector<uint32_t> expected = Updated(MakeFilter<Filter>(TypeParam::value, relief));
  const pid_t                 child = fork();
  if (child == 0)
  {
    alarm(120);
    setenv("CUDASEG_GPU_THRESHOLD", "0", 1);
    const auto filter = MakeFilter<Filter>(TypeParam::value == Backend::Cpu ? Backend::Cpu : Backend::Auto, relief);
    _exit(Updated(filter) == expected && filter->GetLastBackend() == Backend::Cpu ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

/** A streamed gradient and its streamed watershed, which count what they do. */
struct Chain
{
  using Gradient = itk::CudaGradientMagnitudeGaussianImageFilter<Bytes>;
  using Watershed = itk::CudaStreamedWatershedImageFilter<itk::Image<float, 3>>;

  Chain(Backend backend, itk::SizeValueType depth, const Bytes::Pointer & image = Relief())
    : gradient(MakeFilter<Gradient>(backend, image))
    , watershed(MakeFilter<Watershed>(backend, gradient->GetOutput()))
  {
    watershed->SetSlabDepth(depth);
    gradient->AddObserver(itk::EndEvent(), [this](const itk::EventObject &) {
      pulls.push_back(gradient->GetResidentOutput()->GetBufferedRegion());
    });
  }

  Gradient::Pointer              gradient;
  Watershed::Pointer             watershed;
  std::vector<Bytes::RegionType> pulls;
};

TYPED_TEST(WatershedFilter, SixteenDivisionsPullEachSlabOnce)
{
  Chain      chain(TypeParam::value, 4);
  const auto streamer = itk::StreamingImageFilter<Labels, Labels>::New();
  streamer->SetInput(chain.watershed->GetOutput());
  streamer->SetNumberOfStreamDivisions(16);
  EXPECT_TRUE(SameBytes(Updated(streamer), Updated(Chain(Backend::Cpu, 0).watershed)));
  EXPECT_TRUE(chain.watershed->GetStreamed());
  EXPECT_EQ(chain.watershed->GetLastBackend(), TypeParam::value);
  EXPECT_LE(chain.watershed->GetOutput()->GetBufferedRegion().GetSize(2), 2U);
  EXPECT_LE(static_cast<int64_t>(chain.pulls.size()), DivideUp(Size.nz, 4));
  for (const auto & region : chain.pulls)
  {
    EXPECT_LE(region.GetSize(2), 8U);
  }
}

TYPED_TEST(WatershedFilter, StreamsAnyRegionOfAnyShape)
{
  for (const Shape & shape : { Size, Shape{ 14, 9, 1 }, Shape{ 1, 9, 14 }, Shape{ 9, 9, 9 }, Shape{ 1, 12, 1 } })
  {
    const auto image = MakeImage<3>(Noise<uint8_t>(shape, 50, 1), shape);
    Chain      whole(Backend::Cpu, 0, image);
    Chain      slabs(TypeParam::value, 3, image);
    whole.watershed->Update();
    std::mt19937 random(1);
    for (int piece = 0; piece < 6; ++piece)
    {
      Bytes::RegionType region = image->GetLargestPossibleRegion();
      for (unsigned int axis = 0; axis < 3; ++axis)
      {
        const auto skip = random() % region.GetSize(axis);
        region.SetIndex(axis, region.GetIndex(axis) + static_cast<int>(skip));
        region.SetSize(axis, random() % (region.GetSize(axis) - skip) + 1);
      }
      slabs.watershed->GetOutput()->SetRequestedRegion(region);
      slabs.watershed->Update();
      for (const auto & index : itk::ImageRegionIndexRange<3>(region))
      {
        ASSERT_EQ(slabs.watershed->GetOutput()->GetPixel(index), whole.watershed->GetOutput()->GetPixel(index));
      }
    }
    EXPECT_EQ(slabs.watershed->GetNumberOfLabels(), whole.watershed->GetNumberOfLabels());
  }
}

TYPED_TEST(WatershedFilter, LevelReusesTheBasinsAndOtherChangesDoNot)
{
  for (const itk::SizeValueType depth : { 0, 5 })
  {
    const auto image = Relief();
    Chain      chain(TypeParam::value, depth, image);
    const auto expectFreshResult = [&] {
      Chain fresh(Backend::Cpu, 0, image);
      fresh.gradient->SetSigma(chain.gradient->GetSigma());
      fresh.watershed->SetLevel(chain.watershed->GetLevel());
      fresh.watershed->SetFullyConnected(chain.watershed->GetFullyConnected());
      ResetCounters();
      EXPECT_TRUE(SameBytes(Updated(chain.watershed), Updated(fresh.watershed))) << "depth " << depth;
    };
    chain.watershed->SetLevel(0.1);
    expectFreshResult();
    const size_t   pulls = chain.pulls.size();
    const uint64_t launches = GetCounters().kernelLaunches;
    chain.watershed->SetLevel(0.4);
    expectFreshResult();
    EXPECT_EQ(chain.pulls.size(), pulls);
    if (depth == 0)
    {
      EXPECT_LE(GetCounters().kernelLaunches, launches / 2) << "only merging and painting are done again";
    }

    chain.watershed->FullyConnectedOn();
    expectFreshResult();
    chain.gradient->SetSigma(1.5);
    expectFreshResult();
    std::fill_n(image->GetBufferPointer(), 900, 255);
    image->Modified();
    expectFreshResult();

    // An edit to the relief counts until the relief is made again.
    chain.gradient->UpdateLargestPossibleRegion();
    chain.gradient->GetOutput()->FillBuffer(0);
    chain.gradient->GetOutput()->Modified();
    chain.watershed->SetLevel(0.2);
    chain.watershed->Update();
    EXPECT_EQ(chain.watershed->GetNumberOfLabels(), 1U);
    chain.gradient->GetOutput()->ReleaseData();
    chain.watershed->SetLevel(0.3);
    expectFreshResult();
  }
}

TYPED_TEST(WatershedFilter, BudgetDecidesAndARefusalNamesTheLeast)
{
  const Shape                 shape{ 16, 12, 90 };
  const auto                  image = MakeImage<3>(Noise<uint8_t>(shape, 50, 1), shape);
  Chain                       chain(TypeParam::value, 0, image);
  const std::vector<uint32_t> expected = Updated(chain.watershed);
  EXPECT_FALSE(chain.watershed->GetStreamed());

  const uint64_t least = chain.watershed->GetLeastMemoryBudget();
  chain.watershed->SetMemoryBudget(least - 1);
  EXPECT_THROW(chain.watershed->Update(), itk::CudaSegmentationError);
  chain.watershed->SetMemoryBudget(least);
  EXPECT_TRUE(SameBytes(Updated(chain.watershed), expected));
  EXPECT_EQ(chain.watershed->GetLastSlabDepth(), 1U);
}

TYPED_TEST(WatershedFilter, StreamsMaskAndMarkersAndRunsAgainAfterAFailureUpstream)
{
  std::vector<uint32_t> seeds = Noise<uint32_t>(Size, 2000, 2);
  std::replace_if(seeds.begin(), seeds.end(), [](uint32_t value) { return value > 20; }, 0);
  Chain whole(Backend::Cpu, 0);
  Chain slabs(TypeParam::value, 4);
  for (const Chain * chain : { &whole, &slabs })
  {
    chain->watershed->SetMarkerImage(MakeImage<3>(seeds, Size));
    chain->watershed->SetMaskImage(MakeImage<3>(Noise<uint8_t>(Size, 8, 3), Size));
    chain->watershed->MarkWatershedLineOn();
    chain->watershed->UseImageSpacingOn();
  }
  int runs = 0;
  slabs.gradient->AddObserver(itk::StartEvent(), [&](const itk::EventObject &) {
    if (++runs == 2)
    {
      throw std::out_of_range("truncated");
    }
  });
  EXPECT_THROW(slabs.watershed->Update(), std::out_of_range);
  EXPECT_TRUE(SameBytes(Updated(slabs.watershed), Updated(whole.watershed)));
  EXPECT_EQ(slabs.watershed->GetLargestLabel(), 20U);
}

TEST(CpuWatershedFilter, ObeysItksThreadLimits)
{
  itk::MultiThreaderBase::SetGlobalDefaultThreader(
    itk::MultiThreaderBase::ThreaderEnum::Platform); // A pool keeps the size it began with.
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(5);
  const auto filter = Filter::New();
  EXPECT_EQ(itk::CudaThreadLimit(*filter), 5);
  filter->GetMultiThreader()->SetMaximumNumberOfThreads(4);
  EXPECT_LE(itk::CudaThreadLimit(*filter), 5);
  filter->SetNumberOfWorkUnits(3);
  EXPECT_EQ(itk::CudaThreadLimit(*filter), 3);
  const itk::ThreadIdType maximum = itk::MultiThreaderBase::GetGlobalMaximumNumberOfThreads();
  itk::MultiThreaderBase::SetGlobalMaximumNumberOfThreads(1);
  EXPECT_EQ(itk::CudaThreadLimit(*filter), 1);
  itk::MultiThreaderBase::SetGlobalMaximumNumberOfThreads(maximum);
}
} // namespace
} // namespace cudaseg::test
