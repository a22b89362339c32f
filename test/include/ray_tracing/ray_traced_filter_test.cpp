// SPDX-License-Identifier: Apache-2.0

#include "itkCudaRayTracedSegmentationImageFilter.h"
#include "cuda/ray_tracing/video.h"
#include "cudaseg/runtime/counters.h"
#include "itkStreamingImageFilter.h"
#include "support/images.h"

namespace cudaseg::test
{
namespace
{
using Depth = itk::Image<uint16_t, 2>;

template <typename TPixel>
auto
ImageOf(const Patches<> & patches)
{
  std::vector<TPixel> pixels;
  for (size_t i = 0; i < patches.pixels.size(); i += patches.bands)
  {
    pixels.emplace_back(&patches.pixels[i]);
  }
  return MakeImage<2>(pixels, patches.shape);
}

CUDASEG_BACKEND_SUITE(RayTracedFilter);

TYPED_TEST(RayTracedFilter, EveryParameterAndInputReachesTheEngine)
{
  const Room           room(64);
  const Patches        patches(room.shape, 3, 20);
  const auto           depth = room.Depth<uint16_t>(1000);
  std::vector<uint8_t> mask(depth.size(), 1);
  std::vector<float>   edges(depth.size());
  for (size_t i = 0; i < mask.size(); i += 64)
  {
    mask[i + 9] = 0;
    edges[i + 40] = 1;
  }
  using Filter = itk::CudaRayTracedSegmentationImageFilter<itk::Image<itk::RGBPixel<uint8_t>, 2>>;
  const auto filter = MakeFilter<Filter>(TypeParam::value, ImageOf<itk::RGBPixel<uint8_t>>(patches));
  Shot       shot(On(Backend::Cpu), patches);
  RayOptions options;
  Labels     last;
  const auto expectChange = [&](const char * what) {
    const Labels expected = shot.Run(options);
    EXPECT_NE(expected, last) << what;
    EXPECT_EQ(last = Updated(filter), expected) << what;
    EXPECT_EQ(filter->GetNumberOfLabels(), shot.result.regions) << what;
  };
  expectChange("defaults");
  filter->SetOutputKind(options.output = RayOutput::Complete);
  filter->SetSeedSpacing(options.seedSpacing = 4);
  filter->SetLinkLimit(options.linkLimit = 3);
  expectChange("superpixels");
  filter->SetMinimumSize(options.minimumSize = 90);
  expectChange("minimum size");
  filter->SetOutputKind(options.output = RayOutput::Sparse);
  filter->SetUnvisitedLabel(options.unvisited = 5000);
  expectChange("sparse");
  filter->SetSensitivity(options.sensitivity = 0.8);
  expectChange("sensitivity");
  filter->SetNoise(options.thresholds.noise = 30);
  expectChange("noise");
  filter->SetEdgeThreshold(options.thresholds.edge = 20);
  expectChange("edge");
  filter->SetLinkThreshold(options.thresholds.link = 5);
  expectChange("link");
  filter->SetInputKind(RayInput::Bands);
  shot.frame.isColour = false;
  expectChange("bands");
  filter->SetMaskImage(MakeImage<2>(mask, room.shape));
  shot.frame.mask = mask.data();
  expectChange("mask");
  filter->SetEdgeImage(MakeImage<2>(edges, room.shape));
  shot.frame.edges = edges.data();
  expectChange("edges");
  filter->SetDepthImage(MakeImage<2>(depth, room.shape));
  filter->SetCamera(options.camera = Seeing(room.camera, 1000).camera);
  shot.frame.depth = depth.data();
  expectChange("depth");
  filter->SetDepthNoise(options.thresholds.depthNoise = 0.02);
  expectChange("depth noise");
  EXPECT_EQ(filter->GetLastBackend(), TypeParam::value);
}

TYPED_TEST(RayTracedFilter, AlphaIsAMaskAndAVolumeIsMeasured)
{
  using Rgba = itk::RGBAPixel<uint8_t>;
  Patches              patches({ 60, 50 }, 4, 0);
  const Patches        colours({ 60, 50 }, 3, 0);
  Shot                 masked(On(Backend::Cpu), colours);
  std::vector<uint8_t> alpha;
  for (size_t i = 3; i < patches.pixels.size(); i += 4)
  {
    alpha.push_back(patches.pixels[i] = static_cast<uint8_t>(i * i / 7));
  }
  masked.frame.mask = alpha.data();
  using ColourFilter = itk::CudaRayTracedSegmentationImageFilter<itk::Image<Rgba, 2>>;
  EXPECT_EQ(Updated(MakeFilter<ColourFilter>(TypeParam::value, ImageOf<Rgba>(patches))), masked.Run());

  const Patches<float> volume({ 24, 20, 18 }, 1, 0);
  using VolumeFilter = itk::CudaRayTracedSegmentationImageFilter<itk::Image<float, 3>, itk::Image<uint16_t, 3>>;
  const auto filter = MakeFilter<VolumeFilter>(TypeParam::value, MakeImage<3>(volume.pixels, volume.shape));
  filter->SetSeedSpacing(3);
  filter->MeasureRegionsOn();
  filter->Update();
  const uint16_t ball = PixelsOf(filter->GetOutput())[IndexOf(volume.shape, { 12, 10, 9 })];
  EXPECT_EQ(filter->GetRegions().Area(ball), std::count(volume.truth.begin(), volume.truth.end(), 5));
  EXPECT_EQ(filter->GetRegions().Mean(ball, 0), 250);
  EXPECT_EQ(filter->GetRegions().Box(ball)[1].z, 13);
}

TYPED_TEST(RayTracedFilter, AVideoStaysOnTheDeviceAndTakesNoMoreMemory)
{
  constexpr bool                OnDevice = TypeParam::value == Backend::Cuda;
  Context                       context(On(TypeParam::value));
  const auto                    frame = itk::CudaResidentImage<uint16_t, 2>::New();
  const auto                    filter = itk::CudaRayTracedSegmentationImageFilter<Depth>::New();
  std::vector<Buffer<uint16_t>> frames;
  const Room                    room(96);
  for (const double noise : { 0.001, 0.0, 0.004, 0.002 })
  {
    frames.emplace_back(context, Room(96, noise).Depth<uint16_t>(1000));
  }
  context.Synchronize();
  frame->SetRegions(Depth::SizeType{ 96, 72 });
  filter->SetBackend(TypeParam::value);
  filter->SetInput(frame);
  filter->SetCamera(Seeing(room.camera, 1000).camera);
  filter->KeepOutputOnDeviceOn();
  const auto held = [] {
    const PoolUsage usage = OnDevice ? GetDevicePoolUsage() : GetHostPoolUsage();
    return usage.inUseBytes + usage.cachedBytes;
  };
  EmptyPool();
  ResetCounters();
  size_t afterFirst = 0;
  for (const Buffer<uint16_t> & pixels : frames)
  {
    OnDevice ? frame->ImportDevicePointer(pixels.Data())
             : frame->GetPixelContainer()->SetImportPointer(pixels.Data(), pixels.Count());
    frame->Modified();
    filter->Update();
    afterFirst = afterFirst == 0 ? held() : afterFirst;
    EXPECT_EQ(held(), afterFirst);
  }
  EXPECT_EQ(GetCounters().uploads + GetCounters().downloads, 0U);
  Shot shot(On(Backend::Cpu), room.shape);
  shot.frame.depth = shot.Keep(Room(96, 0.002).Depth<uint16_t>(1000));
  const uint32_t * labels = filter->GetResidentOutput()->GetBufferPointer();
  EXPECT_EQ(Labels(labels, labels + room.shape.Count()), shot.Run(Seeing(room.camera, 1000)));
}

/** The cards change places in raster order, so that only tracking keeps their labels. */
Scene
CardsAt(int64_t frame)
{
  Scene scene = ThreeCards();
  scene.cards[0].top += 6 * frame;
  scene.cards[1].top -= 4 * frame;
  return scene;
}

TYPED_TEST(RayTracedFilter, EachUpdateIsTheNextFrameOfATrackedVideo)
{
  using Filter = itk::CudaRayTracedSegmentationImageFilter<itk::Image<float, 2>>;
  const auto imageAt = [](int64_t frame) { return MakeImage<2>(CardsAt(frame).Values(), CardsAt(frame).shape); };
  const auto filter = MakeFilter<Filter>(TypeParam::value, imageAt(0));
  Video      video(Backend::Cpu);
  filter->SetSeedSpacing(video.options.seedSpacing);
  filter->TrackRegionsOn();
  filter->MeasureRegionsOn();
  for (int64_t frame = 0; frame < 3; ++frame)
  {
    filter->SetInput(imageAt(frame));
    EXPECT_EQ(video.Show(CardsAt(frame)), (Labels{ 2, 3, 4, 1 }));
    EXPECT_EQ(Updated(filter), video.labels);
    EXPECT_EQ(filter->GetRegions().Mean(2, 0), 160);
    EXPECT_EQ(filter->GetTable().Values("age"), std::vector<double>(4, frame));
    filter->ReleaseWorkingMemory();
  }
  filter->ResetTracking();
  filter->Update();
  EXPECT_EQ(filter->GetRegions().Mean(2, 0), 220);
}

TYPED_TEST(RayTracedFilter, AVolumeIsAWholeVideoAndMayBeStreamed)
{
  using Volume = itk::Image<uint32_t, 3>;
  Video              video(Backend::Cpu);
  std::vector<float> values;
  Labels             expected;
  for (int64_t frame = 0; frame < 4; ++frame)
  {
    const std::vector<float> own = CardsAt(frame).Values();
    video.Show(CardsAt(frame));
    values.insert(values.end(), own.begin(), own.end());
    expected.insert(expected.end(), video.labels.begin(), video.labels.end());
  }
  const auto filter = MakeFilter<itk::CudaRayTracedSegmentationImageFilter<itk::Image<float, 3>>>(
    TypeParam::value, MakeImage<3>(values, { 96, 72, 4 }));
  filter->SetSeedSpacing(video.options.seedSpacing);
  filter->TrackRegionsOn();
  filter->MeasureRegionsOn();
  EXPECT_EQ(Updated(filter), expected);
  filter->SetMemoryBudget(filter->GetLeastMemoryBudget());
  const auto pieces = itk::StreamingImageFilter<Volume, Volume>::New();
  pieces->SetInput(filter->GetOutput());
  pieces->SetNumberOfStreamDivisions(3);
  EXPECT_EQ(Updated(pieces), expected);
  EXPECT_TRUE(filter->GetStreamed());
  EXPECT_EQ(filter->GetNumberOfLabels(), 4U);
  EXPECT_EQ(filter->GetTable().rows, 16U);
}

TEST(CpuRayTracedFilter, TheCameraMayBeAMatrix)
{
  const auto                      filter = itk::CudaRayTracedSegmentationImageFilter<Depth>::New();
  const std::array<double, 9>     rows{ 500, 0, 320, 0, 510, 240, 0, 0, 1 };
  const itk::Matrix<double, 3, 3> matrix{ vnl_matrix_fixed<double, 3, 3>(rows.data()) };
  filter->SetCameraMatrix(matrix, 5000);
  EXPECT_FALSE(filter->GetCamera() != (Camera{ 500, 510, 320, 240, 5000 }));
  EXPECT_THROW(filter->SetCameraMatrix(itk::Matrix<double, 3, 3>(matrix.GetTranspose()), 1),
               itk::CudaSegmentationError);
}

TEST(CpuRayTracedFilter, RefusalsComeBeforeTheWorkAndABudgetNamesItsNeed)
{
  const Room room(64);
  const auto filter = MakeFilter<itk::CudaRayTracedSegmentationImageFilter<Depth>>(
    Backend::Cpu, MakeImage<2>(room.Depth<uint16_t>(1000), room.shape));
  filter->SetInputKind(RayInput::Depth);
  EXPECT_THROW(filter->UpdateOutputInformation(), itk::CudaSegmentationError);
  filter->SetCamera(room.camera);
  filter->SetMemoryBudget(1000);
  EXPECT_THROW(filter->Update(), itk::CudaSegmentationError);
  filter->SetMemoryBudget(filter->GetNeededMemoryBudget());
  filter->Update();
  EXPECT_GT(filter->GetNumberOfLabels(), 0U);
}
} // namespace
} // namespace cudaseg::test
