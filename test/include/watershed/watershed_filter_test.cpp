// SPDX-License-Identifier: Apache-2.0
#include "itkCudaGradientMagnitudeGaussianImageFilter.h"
#include "itkCudaStreamedWatershedImageFilter.h"
#include "itkStreamingImageFilter.h"
#include "cudaseg/runtime/counters.h"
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
  EXPECT_TRUE(filter->GetOutput()->IsSameImageGeometryAs(relief));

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
    const auto filter = MakeFilter<Filter>(TypeParam::value == Backend::Cpu ? Backend::Cpu : Backend::Auto, relief);
    _exit(Updated(filter) == expected && filter->GetLastBackend() == Backend::Cpu ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(CpuWatershedFilter, ObeysItksThreadLimits)
{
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
