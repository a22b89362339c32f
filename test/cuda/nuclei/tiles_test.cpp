// SPDX-License-Identifier: Apache-2.0

#include "nuclei/survey/scale.h"
#include "nuclei/tiles/seams.h"
#include "nuclei/tiles/store.h"
#include "nuclei/tiles/tiles.h"
#include "finding.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace cudaseg::test
{
namespace
{
using nuclei::TileSize;

CUDASEG_BACKEND_SUITE(NucleusTiles);

TYPED_TEST(NucleusTiles, NucleiOnASeamAreFoundOnceAndWhole)
{
  for (const bool isUpright : { false, true })
  {
    std::vector<Blob> blobs;
    for (const double offset : { -6.2, 0.0, 5.9 })
    {
      const double along = 14 + 24.0 * static_cast<double>(blobs.size());
      blobs.push_back({ isUpright ? along : TileSize + offset, isUpright ? TileSize + offset : along, 9, 7, offset });
    }
    const Tissue tissue(isUpright ? 76 : TileSize + 30, isUpright ? TileSize + 30 : 76, blobs);
    Search       search(On(TypeParam::value), tissue);
    const Labels labels = search.Run(At(0.5));
    EXPECT_EQ(F1(tissue.truth, labels, 0.85), 1);
    EXPECT_TRUE(SameBytes(labels, Search(On(Backend::Cpu, 1), tissue).Run(At(0.5))));
  }
}

/** Four tiles at 1 micrometre a pixel, with crowds along the seams, and a nucleus on the corner. */
const Tissue<> &
Cross()
{
  static const Tissue tissue = [] {
    constexpr double  Seam = TileSize / 2.0;
    std::vector<Blob> blobs{ { Seam, Seam, 4, 4 } };
    for (const Blob & blob : Scattered(600, 600, 11, 4, 1.2, 1))
    {
      if (std::min(std::abs(blob.x - Seam), std::abs(blob.y - Seam)) < 45 &&
          std::hypot(blob.x - Seam, blob.y - Seam) > 10)
      {
        blobs.push_back(blob);
      }
    }
    return Tissue(600, 600, blobs);
  }();
  return tissue;
}

TEST(CpuNucleusTiles, NucleiAlongSeamsAndOnACornerAreFoundOnce)
{
  Search       search(On(Backend::Cpu), Cross());
  const Labels labels = search.Run(At(1));
  EXPECT_EQ(F1(Cross().truth, labels, 0.6), 1);
  std::vector<uint64_t> areas(search.nuclei.Count() + 1);
  std::for_each(labels.begin(), labels.end(), [&](uint32_t label) { ++areas.at(label); });
  Nucleus::Point before{};
  for (const Nucleus & nucleus : search.All())
  {
    EXPECT_EQ(nucleus.pixels, areas[nucleus.label]);
    EXPECT_LE(std::pair(before[1], before[0]), std::pair(nucleus.centre[1], nucleus.centre[0]));
    before = nucleus.centre;
  }
}

TEST(CpuNucleusTiles, TwoViewsOfOneNucleusAreJoined)
{
  const auto at = [](double x, double y) {
    return nuclei::Record{ static_cast<int32_t>(x * nuclei::Steps),
                           static_cast<int32_t>(y * nuclei::Steps),
                           6 * nuclei::Steps,
                           0,
                           0,
                           0,
                           0,
                           1,
                           0,
                           0,
                           0,
                           {} };
  };
  // Each tile has put the first on the other's side. The second is a neighbour, and the third is beyond the margin.
  std::vector                 left{ at(TileSize + 2, 50), at(TileSize + 7, 90) };
  std::vector                 right{ at(TileSize - 1, 51), at(TileSize + 1, 62), at(TileSize + 7, 90) };
  std::vector<nuclei::Record> all;
  for (const auto & [tile, found] :
       { std::pair(Box{ 0, 0, TileSize, TileSize }, &left), { { TileSize, 0, TileSize, TileSize }, &right } })
  {
    nuclei::CropToTile(tile, *found);
    nuclei::Join(tile, *found, all);
  }
  std::vector<int> rows;
  std::transform(all.begin(), all.end(), std::back_inserter(rows), [](const auto & r) { return r.y / nuclei::Steps; });
  EXPECT_EQ(rows, (std::vector{ 50, 62, 90 }));
}

/** Counts the pixels that are read from now on. */
std::shared_ptr<int64_t>
CountReads(NucleusSource & source)
{
  auto count = std::make_shared<int64_t>();
  source.read = [count, read = source.read](const Box & box) {
    *count += box.Count();
    return read(box);
  };
  return count;
}

TEST(CpuNucleusTiles, WhatIsKnownToBeEmptyIsNotRead)
{
  const Tissue tissue(2000, 60, Scattered(300, 60, 12, 4, 1, 2), 2, { 245, 245, 245 });
  Search       search(On(Backend::Cpu), tissue);
  search.source.isEmpty = [](const Box & box) { return box.x > 300; };
  const auto reads = CountReads(search.source);
  EXPECT_EQ(F1(tissue.truth, search.Run(At(1))), 1);
  EXPECT_LT(*reads, 900 * 60);
}

TEST(CpuNucleusTiles, ManyRecordsGoToScratchAndComeBack)
{
  const nuclei::Grid grid{ nuclei::Axis::For(4000, 1), nuclei::Axis::For(4000, 1) };
  const auto         store = std::make_shared<nuclei::Store>(grid, "");
  for (int i = 0; i < 400 * 400; ++i)
  {
    nuclei::Record record{ (i % 400 * 10 + 5) * nuclei::Steps,
                           (i / 400 * 10 + 5) * nuclei::Steps,
                           3 * nuclei::Steps,
                           0,
                           0,
                           0,
                           0,
                           1,
                           0,
                           0,
                           28,
                           {} };
    std::fill_n(record.outline, nuclei::Directions, nuclei::Record::OnEllipse);
    store->Append(record);
  }
  const Nuclei found(store, NucleusOptions{});
  for (const uint64_t label : { 1, 65536, 65537, 131072, 159999 })
  {
    EXPECT_EQ(found.Read(label, 2)[1].centre,
              (Nucleus::Point{ static_cast<double>(label % 400 * 10 + 5),
                               static_cast<double>(label / 400 * 10 + 5) })); // NOLINT(bugprone-integer-division)
  }
  Context context(On(Backend::Cpu));
  Labels  column(4000);
  found.Paint(context, { 4000, 4000 }, { 2045, 0, 1, 4000 }, column.data());
  for (uint32_t y = 0; y < 4000; ++y)
  {
    ASSERT_EQ(column[y], y % 10 >= 2 && y % 10 < 8 ? y / 10 * 400 + 205 : 0) << y;
  }
  uint16_t narrow = 0;
  EXPECT_TRUE(Fails(
    ErrorKind::InvalidInput, "160000 nuclei", [&] { found.Paint(context, { 4000, 4000 }, { 0, 0, 1, 1 }, &narrow); }));
}

class CpuNucleusCheckpoint : public testing::Test
{
protected:
  ~CpuNucleusCheckpoint() override
  {
    std::error_code ignored;
    std::filesystem::remove(m_Path, ignored);
  }

  std::string    m_Path = testing::TempDir() + "cudaseg-checkpoint-" + std::to_string(getpid());
  NucleusStorage m_Storage{ "", m_Path, "first" };
  Tissue<>       m_Tissue{ 1600, 24, Scattered(1600, 24, 24, 4, 3, 3) };
};

TEST_F(CpuNucleusCheckpoint, ARunGoesOnFromWhereverItEnded)
{
  Search       search(On(Backend::Cpu), m_Tissue);
  const Labels expected = search.Run(At(1), m_Storage);
  const auto   numbers = search.Numbers();
  const auto   size = std::filesystem::file_size(m_Path);
  EXPECT_EQ(search.Run(At(1), m_Storage), expected);
  const auto mustNotSearch = [](Context &, std::vector<nuclei::Planes> & tiles, const nuclei::Setting &) {
    ADD_FAILURE() << "a tile that the checkpoint has was searched again";
    return std::vector<std::vector<nuclei::Record>>(tiles.size());
  };
  const nuclei::Setting setting = nuclei::ChooseSetting(search.context, search.source, At(1));
  NucleusSource         inSmallReads = search.source;
  inSmallReads.largestRead = 4000;
  EXPECT_EQ(nuclei::SearchTiles(search.context, inSmallReads, setting, m_Storage, mustNotSearch)->Count(),
            search.nuclei.Count());

  for (const uintmax_t kept : { uintmax_t{}, uintmax_t{ 9 }, uintmax_t{ 36 }, uintmax_t{ 40 }, size / 2, size - 1 })
  {
    std::filesystem::resize_file(m_Path, kept);
    EXPECT_EQ(search.Run(At(1), m_Storage), expected) << kept;
    EXPECT_EQ(std::filesystem::file_size(m_Path), size);
  }
  std::mt19937 random(1);
  for (int trial = 0; trial < 12; ++trial)
  {
    std::fstream(m_Path)
      .seekp(static_cast<std::streamoff>(36 + random() % (size - 36)))
      .put(static_cast<char>(random()));
    search.Run(At(1), m_Storage);
    EXPECT_TRUE(SameBytes(search.Numbers(), numbers));
  }
}

TEST_F(CpuNucleusCheckpoint, ThatOfAnotherJobIsRefusedAndKept)
{
  Search search(On(Backend::Cpu), m_Tissue);
  search.Run(At(1), m_Storage);
  const auto     size = std::filesystem::file_size(m_Path);
  NucleusOptions options = At(1);
  options.seed = 1;
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "other settings", [&] { search.Run(options, m_Storage); }));
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "another image", [&] { search.Run(At(1), { "", m_Path, "second" }); }));
  EXPECT_EQ(std::filesystem::file_size(m_Path), size);
  std::ofstream(m_Path) << "notes";
  EXPECT_TRUE(Fails(ErrorKind::InvalidInput, "no checkpoint", [&] { search.Run(At(1), m_Storage); }));
  EXPECT_EQ(std::filesystem::file_size(m_Path), 5);
  EXPECT_TRUE(Fails(ErrorKind::Storage, "cannot open", [&] { search.Run(At(1), { "", m_Path + "/x" }); }));
}

TEST_F(CpuNucleusCheckpoint, OnePixelOfAnyInputTellsTilesApart)
{
  m_Tissue.mask.assign(m_Tissue.truth.size(), 1);
  m_Tissue.probability.assign(m_Tissue.truth.size(), 0.5F);
  Search                search(On(Backend::Cpu), m_Tissue);
  const nuclei::Setting setting = nuclei::ChooseSetting(search.context, search.source, At(1));
  nuclei::SearchTiles(search.context, search.source, setting, m_Storage);
  const auto size = std::filesystem::file_size(m_Path);
  for (int input = 0; input < 3; ++input)
  {
    constexpr size_t Pixel = 1500;
    Tissue<>         changed = m_Tissue;
    changed.pixels[3 * Pixel] ^= input == 0 ? 1 : 0;
    changed.mask[Pixel] = input == 1 ? 0 : 1;
    changed.probability[Pixel] = input == 2 ? 0.51F : 0.5F;
    Search other(On(Backend::Cpu), changed);
    EXPECT_TRUE(Fails(ErrorKind::InvalidInput,
                      "another image",
                      [&] { nuclei::SearchTiles(other.context, other.source, setting, m_Storage); }))
      << input;
    EXPECT_EQ(std::filesystem::file_size(m_Path), size);
  }
}

TYPED_TEST(NucleusTiles, ACheckpointGoesOnOnTheCpu)
{
  const NucleusStorage storage{ "", testing::TempDir() + "cudaseg-moved-checkpoint-" + std::to_string(getpid()) };
  const Tissue<>       tissue = Crowd(60, 50, 1);
  const Labels         labels = Search(On(TypeParam::value), tissue).Run(At(0.5), storage);
  EXPECT_EQ(Search(On(Backend::Cpu, 1), tissue).Run(At(0.5), storage), labels);
  std::filesystem::remove(storage.checkpoint);
}

TEST_F(CpuNucleusCheckpoint, CancellingKeepsTheTilesThatAreDone)
{
  ContextOptions where = On(Backend::Cpu);
  // The third of four tiles begins at 0.63 and ends at 0.94, and may report anything between.
  where.progress = [](double fraction) { return fraction < 0.7; };
  EXPECT_THROW(Search(where, m_Tissue).Run(At(1), m_Storage), Cancelled);
  const auto part = std::filesystem::file_size(m_Path);
  Search     search(On(Backend::Cpu), m_Tissue);
  EXPECT_EQ(search.Run(At(1), m_Storage), search.Run(At(1)));
  EXPECT_GT(part, std::filesystem::file_size(m_Path) / 2);
  EXPECT_LT(part, std::filesystem::file_size(m_Path));
}
} // namespace
} // namespace cudaseg::test
