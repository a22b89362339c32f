// SPDX-License-Identifier: Apache-2.0
#include "itkImageRegionIterator.h"
#include "pipelines.h"

#include <functional>
#include <random>

namespace cudaseg::test
{
namespace
{
using ResidentImageModel = OnDevice;
constexpr int Length = 6;

/** Random accesses, each also made to a plain array. Calls through a base pointer that ITK does not make virtual are
 * used as docs/reference/residency.md says: after Update(), or, once opted out, between UpdateHost() and Modified(). */
void
RunSequence(uint32_t seed)
{
  std::mt19937 random(seed);
  const bool   keep = seed % 2 != 0;
  Row          model(Length, 1);
  const auto   source = Plus(RowImage(Row(Length, 0)), 1);
  source->SetKeepOutputOnDevice(keep);
  source->Update();
  Resident::Pointer image = seed % 4 < 2 ? ResidentRow(model) : Resident::Pointer(source->GetResidentOutput());
  image->SetKeepOnDevice(keep);

  Context    context(On(Backend::Cuda));
  int        x = 0;
  float      value = 0;
  const auto unseen = [&](const std::function<void(Floats *)> & access) {
    keep ? image->UpdateHost() : image->Update();
    access(image);
    if (keep)
    {
      image->Modified();
    }
  };
  const std::vector<std::function<void()>> accesses{
    [&] { image->SetPixel(At(x), model[x] = value); },
    [&] { image->GetBufferPointer()[x] = model[x] = value; },
    [&] { (*image->GetPixelContainer())[x] = model[x] = value; },
    [&] { image->FillBuffer(value), model.assign(Length, value); },
    [&] { unseen([&](Floats * base) { base->SetPixel(At(x), model[x] = value); }); },
    [&] {
      unseen([&](Floats * base) {
        itk::ImageRegionIterator<Floats>(base, base->GetBufferedRegion()).Set(model[0] = value);
      });
    },
    [&] { context.CopyIn(image->GetDevicePointer() + x, &(model[x] = value), sizeof(float)); },
    [&] { context.Fill(image->GetDevicePointer() + x, 0, sizeof(float)), model[x] = 0; }, // Left in the queue.
    [&] { image->Graft(RowImage(model = Row(Length, value))); },
    [&] { image->SetPixelContainer(ResidentRow(model = Row(Length, value))->GetPixelContainer()); },
    [&] { image->Modified(); },
    [&] { image->Allocate(); },
    [&] { image->ReleaseDeviceMemory(); },
    [&] { image->DisconnectPipeline(); },
    [&] {
      const auto other = Resident::New();
      other->SetKeepOnDevice(keep);
      other->Graft(image);
      image = other;
    },
    [&] {
      const auto filter = Plus(image, 1, x % 2 == 0 ? Backend::Cuda : Backend::Cpu);
      filter->SetInPlace(x < 4);
      filter->SetKeepOutputOnDevice(keep);
      filter->Update();
      image = filter->GetResidentOutput();
      image->DisconnectPipeline();
      std::for_each(model.begin(), model.end(), [](float & pixel) { ++pixel; });
    },
    [&] { EXPECT_EQ(std::as_const(*image).GetPixel(At(x)), model[x]); },
    [&] { EXPECT_EQ(static_cast<const Floats *>(image)->GetBufferPointer()[x], model[x]); },
    [&] { unseen([&](Floats * base) { EXPECT_EQ(PixelsOf(base), model); }); },
    [&] { EXPECT_EQ(context.Read(image->GetConstDevicePointer() + x), model[x]); },
    [&] { EXPECT_EQ(Updated(Plus(image, 0, Backend::Cuda)), model); },
    [&] { EXPECT_EQ(Updated(Plus(image, 0, Backend::Cpu)), model); },
  };
  std::string history;
  for (int step = 0; step < 60 && !testing::Test::HasFailure(); ++step)
  {
    x = static_cast<int>(random() % Length);
    value = static_cast<float>(100 + step);
    const size_t choice = random() % accesses.size();
    SCOPED_TRACE("seed " + std::to_string(seed) + ", accesses" + (history += " " + std::to_string(choice)));
    accesses[choice]();
  }
}

TEST_F(ResidentImageModel, RandomAccessesMatchAPlainArray)
{
  for (uint32_t seed = 0; seed < 300 && !HasFailure(); ++seed)
  {
    RunSequence(seed);
  }
}
} // namespace
} // namespace cudaseg::test
