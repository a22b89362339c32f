// SPDX-License-Identifier: Apache-2.0
#include "itkImageBufferRange.h"
#include "itkImageRegionIterator.h"
#include "pipelines.h"

#include <functional>
#include <thread>

namespace cudaseg::test
{
namespace
{
using ResidentImage = OnDevice;

void
OnEightThreads(const std::function<void()> & function)
{
  std::vector<std::thread> threads(8);
  for (std::thread & thread : threads)
  {
    thread = std::thread(function);
  }
  for (std::thread & thread : threads)
  {
    thread.join();
  }
}

TEST(HostOnlyImage, TouchesNoDeviceAndKeepsItksName)
{
  EmptyPool();
  const auto image = ResidentRow({ 1, 2 });
  image->SetPixel(At(1), 5);
  image->Update();
  EXPECT_EQ(PixelsOf(image.GetPointer()), (Row{ 1, 5 }));
  EXPECT_EQ(image->GetDevice(), -1);
  EXPECT_EQ(GetDevicePoolUsage().peakBytes, 0U);
  EXPECT_STREQ(image->GetNameOfClass(), "Image");
}

TEST(HostOnlyImage, ReleaseDataLeavesTheModificationTime)
{
  const auto                  image = ResidentRow({ 1, 2 });
  const itk::ModifiedTimeType before = image->GetMTime();
  image->ReleaseData();
  EXPECT_EQ(image->GetMTime(), before);
  EXPECT_EQ(image->GetBufferPointer(), nullptr);
}

TEST_F(ResidentImage, ReadsKeepBothSidesAndWritesOne)
{
  const auto       image = ResidentRow({ 1, 2 });
  const Resident * constant = image;
  image->KeepOnDeviceOn();
  image->GetConstDevicePointer();
  EXPECT_EQ(constant->GetPixel(At(1)), 2);
  EXPECT_EQ(image->GetResidency(), Residency::Both);
  image->GetDevicePointer();
  EXPECT_EQ(image->GetResidency(), Residency::Device);
  EXPECT_EQ(constant->GetBufferPointer()[0], 1);
  EXPECT_EQ(image->GetResidency(), Residency::Both);
  image->SetPixel(At(0), 7);
  EXPECT_EQ(image->GetResidency(), Residency::Host);
  EXPECT_EQ(Transfers(), std::pair(1, 1));
}

TEST_F(ResidentImage, UnseenHostWritesAreNotLost)
{
  const auto source = Plus(RowImage({ 1, 2, 3 }), 10);
  source->Update();
  const auto sourceless = ResidentRow({ 11, 12, 13 });
  sourceless->GetConstDevicePointer();
  for (Floats * image : { source->GetOutput(), static_cast<Floats *>(sourceless) })
  {
    EXPECT_EQ(Updated(Plus(image, 0)), (Row{ 11, 12, 13 }));
    image->SetPixel(At(0), 5);
    EXPECT_EQ(Updated(Plus(image, 0)), (Row{ 5, 12, 13 }));
    itk::ImageRegionIterator<Floats>(image, image->GetBufferedRegion()).Set(6);
    EXPECT_EQ(Updated(Plus(image, 0)), (Row{ 6, 12, 13 }));
    itk::MakeImageBufferRange(image)[2] = 7;
    EXPECT_EQ(Updated(Plus(image, 0)), (Row{ 6, 12, 7 }));
    image->FillBuffer(8);
    EXPECT_EQ(Updated(Plus(image, 0)), (Row{ 8, 8, 8 }));
  }
}

TEST_F(ResidentImage, GraftAndSetPixelContainerReplaceTheDeviceCopy)
{
  const auto image = ResidentRow({ 1, 2 });
  image->KeepOnDeviceOn();
  image->GetDevicePointer();
  image->Graft(RowImage({ 3, 4 }));
  EXPECT_EQ(Updated(Plus(image, 0)), (Row{ 3, 4 }));
  image->GetDevicePointer();
  static_cast<Floats *>(image)->SetPixelContainer(RowImage({ 5, 6 })->GetPixelContainer());
  EXPECT_EQ(Updated(Plus(image, 0)), (Row{ 5, 6 }));
}

TEST_F(ResidentImage, GraftCarriesPixelsThatAreOnlyOnTheDevice)
{
  const auto source = Plus(RowImage({ 1, 2 }), 10);
  source->KeepOutputOnDeviceOn();
  source->Update();
  const auto resident = Resident::New();
  resident->Graft(source->GetOutput());
  EXPECT_EQ(Updated(Plus(resident, 0)), (Row{ 11, 12 }));
  EXPECT_EQ(Transfers(), std::pair(1, 1));

  const auto plain = Floats::New();
  plain->Graft(source->GetOutput());
  EXPECT_EQ(Updated(Plus(plain, 0, Backend::Cpu)), (Row{ 11, 12 }));
}

TEST_F(ResidentImage, ImportedMemoryIsReadInPlaceAndNeverWritten)
{
  Context                  context(On(Backend::Cuda));
  const Buffer<float>      frame(context, Row{ 1, 2 });
  auto                     owner = std::make_shared<int>();
  const std::weak_ptr<int> held = owner;
  const auto               image = Resident::New();
  image->SetRegions(RowImage({ 0, 0 })->GetBufferedRegion());
  image->ImportDevicePointer(frame.Data(), owner);
  owner.reset();
  EXPECT_EQ(image->GetConstDevicePointer(), frame.Data());

  const auto filter = Plus(image, 10);
  filter->InPlaceOn();
  EXPECT_EQ(Updated(filter), (Row{ 11, 12 }));
  EXPECT_EQ(Transfers(), std::pair(0, 1));
  EXPECT_FALSE(held.expired());

  context.Fill(frame.Data(), 0, sizeof(float)); // The next frame, still queued.
  image->ImportDevicePointer(frame.Data());
  EXPECT_EQ(Updated(filter), (Row{ 10, 12 }));
  EXPECT_TRUE(held.expired());

  image->SetPixel(At(1), 9);
  EXPECT_EQ(context.Read(image->GetConstDevicePointer() + 1), 9);
  EXPECT_EQ(ToVector(context, frame), (Row{ 0, 2 }));

  float host[2] = {};
  EXPECT_THROW(image->ImportDevicePointer(host), itk::CudaSegmentationError);
}

TEST_F(ResidentImage, ManyThreadsMayBeTheFirstToRead)
{
  const auto source = Plus(RowImage(Row(50000, 1)), 10);
  source->KeepOutputOnDeviceOn();
  source->Update();
  const Floats * image = source->GetOutput();
  OnEightThreads([&] { EXPECT_EQ(image->GetBufferPointer()[49999], 11); });
  EXPECT_EQ(Transfers(), std::pair(1, 1));
}

TEST_F(ResidentImage, ManyThreadsMayBeTheFirstToAskForTheDevice)
{
  const auto image = ResidentRow(Row(50000, 1));
  image->KeepOnDeviceOn();
  OnEightThreads([&] { EXPECT_EQ(Context(On(Backend::Cuda)).Read(image->GetConstDevicePointer() + 49999), 1); });
  EXPECT_EQ(Transfers(), std::pair(1, 0));
}

TEST_F(ResidentImage, ContainerOfAnotherImageSharesTheDeviceCopy)
{
  const auto image = ResidentRow({ 1, 2 });
  const auto other = ResidentRow({ 0, 0 });
  other->SetPixelContainer(image->GetPixelContainer());
  Context(On(Backend::Cuda)).Fill(image->GetDevicePointer(), 0, sizeof(float));
  EXPECT_EQ(other->GetResidency(), Residency::Device);
  other->SetPixel(At(1), 5);
  EXPECT_EQ(Updated(Plus(image, 0)), (Row{ 0, 5 }));
}
} // namespace
} // namespace cudaseg::test
