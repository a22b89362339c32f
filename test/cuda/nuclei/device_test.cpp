// SPDX-License-Identifier: Apache-2.0

#include "nuclei/map/held_source.h"
#include "nuclei/process/detection.h"
#include "nuclei/survey/scale.h"
#include "finding.h"

#include <emulator.h>
#include <unistd.h>

#include <filesystem>

namespace cudaseg::test
{
namespace
{
TEST(EmulatedBirthDeath, ThreadOrderChangesNothing)
{
  const Tissue tissue = Crowd(30, 28, 1);
  Search       cpu(On(Backend::Cpu), tissue);
  const Labels expected = cpu.Run(At(0.5));
  for (int seed = 0; seed < 5; ++seed)
  {
    emulator::SetSeed(seed);
    Search search(On(Backend::Cuda), tissue);
    EXPECT_TRUE(SameBytes(search.Run(At(0.5)), expected)) << seed;
    EXPECT_TRUE(SameBytes(search.Numbers(), cpu.Numbers())) << seed;
  }
}

/** The tiles differ in size, one has no nucleus, and with the paper's energy they stop after different iterations. */
TEST(EmulatedBirthDeath, ATileOfABatchGivesWhatItGivesAlone)
{
  const Tissue           tissue(112, 36, Scattered(80, 42, 13, 6.5, 3, 2), 10);
  const std::vector<Box> boxes{ { 0, 0, 20, 36 }, { 96, 0, 16, 16 }, { 32, 16, 45, 17 } };
  const auto             bytesOf = [](const std::vector<nuclei::Record> & records) {
    const auto * const first = reinterpret_cast<const uint8_t *>(records.data());
    return std::vector(first, first + records.size() * sizeof(nuclei::Record));
  };
  for (const NucleusEnergy energy : { NucleusEnergy::Combined, NucleusEnergy::Border })
  {
    NucleusOptions options = At(0.5);
    options.energy = energy;
    const auto detect = [&](Backend backend, const std::vector<Box> & batch) {
      Search                      search(On(backend), tissue);
      const nuclei::Setting       setting = nuclei::ChooseSetting(search.context, search.source, options);
      std::vector<nuclei::Planes> tiles;
      tiles.reserve(batch.size());
      for (const Box & box : batch)
      {
        tiles.emplace_back(search.context, search.source, setting.stain, setting.grid, box);
      }
      return nuclei::Detect(search.context, tiles, setting);
    };
    const auto together = detect(Backend::Cuda, boxes);
    for (size_t i = 0; i < boxes.size(); ++i)
    {
      EXPECT_EQ(together[i].empty(), i == 1);
      EXPECT_TRUE(SameBytes(bytesOf(together[i]), bytesOf(detect(Backend::Cpu, { boxes[i] }).front()))) << i;
    }
  }
}

/** A strip of five tiles of fluorescence, whose network is the quicker to emulate. */
class EmulatedStrip : public testing::Test
{
protected:
  EmulatedStrip()
  {
    m_Options.stain = Stain::Fluorescence;
    m_Options.maximumRadius = 10;
    emulator::SetGlobalRaceSearch(false);
  }

  ~EmulatedStrip() override { emulator::Reset(); }

  static Tissue<>
  Strip()
  {
    constexpr int64_t Width = 4 * nuclei::TileSize + 40;
    return { Width, 8, Scattered(Width, 12, 12, 4, 1, 1), 4, { 20 }, { 200 } };
  }

  static uint64_t
  NetworkLaunches()
  {
    uint64_t launches = 0;
    for (const auto & [name, counts] : emulator::GetCounts().kernels)
    {
      launches += name.find("ConvolveKernel") != std::string::npos ? counts.launches : 0;
    }
    return launches;
  }

  static constexpr uint64_t Layers = 14;

  NucleusOptions m_Options = At(0.5);
  Tissue<>       m_Tissue = Strip();
};

TEST_F(EmulatedStrip, TilesShareLaunchesAndWaits)
{
  Search              search(On(Backend::Cuda), m_Tissue);
  const NucleusSource given = search.source;
  search.source = nuclei::HeldIfSmall(search.context, given);
  emulator::ResetCounts();
  const Labels labels = search.Run(m_Options);
  EXPECT_EQ(NetworkLaunches(), Layers);
  EXPECT_LE(emulator::GetCounts().waits, 20);
  EXPECT_GT(search.nuclei.Count(), 50);
  EXPECT_TRUE(SameBytes(labels, Search(On(Backend::Cpu), m_Tissue).Run(m_Options)));
}

TEST_F(EmulatedStrip, ABatchLeavesOutTilesThatAreEmptyOrInTheCheckpoint)
{
  const NucleusStorage storage{ "", testing::TempDir() + "cudaseg-batch-checkpoint-" + std::to_string(getpid()) };
  Search               cpu(On(Backend::Cpu), m_Tissue);
  Search               search(On(Backend::Cuda), m_Tissue);
  cpu.source.isEmpty = search.source.isEmpty = [](const Box & box) { return box.x > 2000 && box.Right() < 3100; };
  const Labels expected = cpu.Run(m_Options, storage);
  const auto   size = std::filesystem::file_size(storage.checkpoint);
  std::filesystem::resize_file(storage.checkpoint, size / 2);
  EXPECT_TRUE(SameBytes(search.Run(m_Options, storage), expected));
  EXPECT_EQ(std::filesystem::file_size(storage.checkpoint), size);
  EXPECT_TRUE(SameBytes(cpu.Run(m_Options, storage), expected));
  std::filesystem::remove(storage.checkpoint);
}

TEST_F(EmulatedStrip, ASmallDeviceTakesOneTileAtATimeAndPinsMemoryOnce)
{
  EmptyPool();
  emulator::SetMemorySize(size_t{ 64 } << 20);
  Search search(On(Backend::Cuda), m_Tissue);
  search.source.largestRead = 4000;
  emulator::ResetCounts();
  const Labels labels = search.Run(m_Options);
  EXPECT_EQ(NetworkLaunches(), 5 * Layers);
  EXPECT_LE(emulator::GetCounts().pinnings, 1);
  EXPECT_TRUE(SameBytes(labels, Search(On(Backend::Cpu), m_Tissue).Run(m_Options)));
}

/** A batch returns more blocks than the pool caches. */
TEST(EmulatedBirthDeath, PinnedMemoryOutlastsAFullPool)
{
  Context context(On(Backend::Cuda));
  StagingBlock(1000);
  emulator::ResetCounts();
  {
    std::vector<Buffer<char>> blocks;
    std::generate_n(std::back_inserter(blocks), 300, [&] { return Buffer<char>(context, 8); });
  }
  StagingBlock(1000);
  EXPECT_EQ(emulator::GetCounts().pinnings, 0);
}

/** The range of real values, and the painting beside a mask, both read boxes of the image. */
TEST(EmulatedBirthDeath, AHeldImageIsReadOnceAndGivesTheSameLabels)
{
  Tissue<float> tissue(70, 40, Scattered(70, 40, 13, 5, 2, 3), 4, { 20 }, { 200 });
  tissue.mask.assign(tissue.truth.size(), 1);
  std::fill_n(tissue.mask.begin() + 18 * 70 + 10, 100, 0);
  std::transform(tissue.truth.begin(), tissue.truth.end(), std::back_inserter(tissue.probability), [](uint32_t label) {
    return label > 0 ? 0.9F : 0.1F;
  });
  NucleusOptions options = At(0.5);
  options.stain = Stain::Fluorescence;
  Search        search(On(Backend::Cuda), tissue);
  NucleusSource given = search.source;
  int           reads = 0;
  given.read = [&reads, read = given.read](const Box & box) {
    ++reads;
    return read(box);
  };
  search.source = nuclei::HeldIfSmall(search.context, given);
  EXPECT_TRUE(SameBytes(search.Run(options), Search(On(Backend::Cpu), tissue).Run(options)));
  EXPECT_GT(search.nuclei.Count(), 5);
  EXPECT_EQ(reads, 1);
}

TEST(EmulatedBirthDeath, TheSurveyOfColoursWaitsOnce)
{
  const Tissue tissue = Crowd(300, 280, 1);
  Search       search(On(Backend::Cuda), tissue);
  const auto   held = nuclei::HeldIfSmall(search.context, search.source);
  emulator::ResetCounts();
  EXPECT_EQ(nuclei::ChooseSetting(search.context, held, At(0.5)).white, 255);
  EXPECT_EQ(emulator::GetCounts().waits, 1);
}

TEST(EmulatedBirthDeath, AFailedAllocationLeaksNothing)
{
  const Tissue tissue(14, 14, { { 7, 7, 4, 4 } });
  size_t       failures = 0;
  const auto   succeeds = [&] {
    const size_t before = emulator::LiveDeviceBytes();
    const size_t earlier = failures;
    try
    {
      EXPECT_EQ(F1(tissue.truth, Search(On(Backend::Cuda), tissue).Run(At(0.5))), 1);
    }
    catch (const Error & error)
    {
      EXPECT_EQ(error.Kind(), ErrorKind::OutOfDeviceMemory);
      ++failures;
    }
    EmptyPool();
    EXPECT_EQ(emulator::LiveDeviceBytes(), before);
    return failures == earlier;
  };
  EmptyPool();
  for (size_t call = 0; call == 0 || emulator::FailureFired(); ++call)
  {
    emulator::FailAfter(emulator::Operation::Allocation, call);
    succeeds();
  }
  EXPECT_GT(failures, 0);
  emulator::Reset();

  // The pool gets over a single failure once it has a cache, so only a small device makes the later steps fail.
  failures = 0;
  size_t bytes = 1024;
  do
  {
    emulator::SetMemorySize(bytes += bytes / 4);
  } while (!succeeds() && bytes < size_t{ 1 } << 30);
  EXPECT_GT(failures, 3);
  EXPECT_LT(bytes, size_t{ 1 } << 30);
  emulator::Reset();
}
} // namespace
} // namespace cudaseg::test
