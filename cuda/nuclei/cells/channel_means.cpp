// SPDX-License-Identifier: Apache-2.0

#include "nuclei/cells/channel_means.h"

#include "measure/label_sums.h"
#include "nuclei/painting/painting.h"
#include "segmenter/table_builder.h"

namespace cudaseg::nuclei
{
namespace
{
/** The memory for the sums of the nuclei, and as much again for those of the cells. The rest goes to scratch. */
uint64_t
SumBytes(const Box & image, unsigned channels)
{
  constexpr uint64_t PixelsForNucleus = 50;
  constexpr uint64_t MostBytes = 4 << 20;
  const uint64_t     nuclei = image.Count() / PixelsForNucleus + 256;
  return std::min(nuclei * LabelSums::BytesForLabel({ { { ElementType::Of<uint16_t>(), channels } } }), MostBytes);
}

struct Row
{
  std::vector<double> nucleusMeans;
  std::vector<double> cellMeans;
  uint64_t            cellPixels = 0;
};

/** `cells` may be null. */
Table
TableOf(const std::shared_ptr<LabelSums> & nuclei,
        const std::shared_ptr<LabelSums> & cells,
        uint64_t                           count,
        const std::array<double, 2> &      pixelSize)
{
  const auto        channels = static_cast<int>(nuclei->Bands());
  TableBuilder<Row> table;
  table.AddBandColumns("mean_", channels, [](const Row & row, int band) { return row.nucleusMeans[band]; });
  if (cells)
  {
    const double pixelArea = pixelSize[0] > 0 ? pixelSize[0] * pixelSize[1] : 1;
    table.Add("cell_pixels", [](const Row & row) { return row.cellPixels; });
    table.Add(pixelSize[0] > 0 ? "cell_area_um2" : "cell_area_px2",
              [=](const Row & row) { return static_cast<double>(row.cellPixels) * pixelArea; });
    table.AddBandColumns("cell_mean_", channels, [](const Row & row, int band) { return row.cellMeans[band]; });
  }
  return table.Build(count, [=](uint64_t index) {
    const uint64_t * nucleus = nuclei->RecordOf(index + 1, index);
    const uint64_t * cell = cells ? cells->RecordOf(index + 1, index) : nullptr;
    Row              row;
    for (int band = 0; band < channels; ++band)
    {
      row.nucleusMeans.push_back(nuclei->MeanOf(nucleus, band));
      row.cellMeans.push_back(cells ? cells->MeanOf(cell, band) : 0);
    }
    row.cellPixels = cells ? measure::PartOf<measure::PositionSums>(cell).pixels : 0;
    return row;
  });
}
} // namespace

uint64_t
MeasuringBytes(const Box & image, unsigned channels)
{
  return 2 * (SumBytes(image, channels) + Box{ 0, 0, CellPiece, CellPiece }.Within(image).Count() * sizeof(uint64_t));
}

Table
MeasureChannels(Context & host, const Measuring & measuring)
{
  const auto & [source, channels, store, expansion, pixelSize, scratchDirectory, tick] = measuring;
  const Box      whole = source.Whole();
  const Shape    shape{ whole.width, whole.height };
  const unsigned bands = channels.Rules().Bands();
  const auto     makeSums = [&] {
    const LabelSums::Contents contents{ { { measuring.channels.Rules().Type(), bands } } };
    return std::make_shared<LabelSums>(shape, contents, SumBytes(whole, bands), measuring.scratchDirectory);
  };
  const std::shared_ptr<LabelSums> nucleusSums = makeSums();
  const std::shared_ptr<LabelSums> cellSums = expansion ? makeSums() : nullptr;

  const Expansion        reach = expansion.value_or(Expansion(0, pixelSize));
  const Buffer<uint64_t> nuclei(host, Box{ 0, 0, CellPiece, CellPiece }.Within(whole).Count());
  const Buffer<uint64_t> cells(host, expansion ? nuclei.Count() : 0);
  for (int64_t y = 0; y < whole.height; y += CellPiece)
  {
    const RecordsOfRows near(store, reach, y, y + CellPiece);
    for (int64_t x = 0; x < whole.width; x += CellPiece)
    {
      tick();
      const Box piece = Box{ x, y, CellPiece, CellPiece }.Within(whole);
      if (!AnyNucleusIn(reach.Around(piece), store.GetGrid(), near.records))
      {
        continue;
      }
      // Painting may read the image, which would end the life of the values, so it comes first.
      Paint(host, source, store.GetGrid(), piece, near.records, near.firstLabel, nuclei.Data());
      if (cellSums)
      {
        PaintCells(host, source, store.GetGrid(), reach, piece, near.records, near.firstLabel, cells.Data());
      }
      const Window         window{ shape, { piece.x, piece.y }, { piece.width, piece.height } };
      const PreparedPixels pixels = channels.Read(host, window);
      nucleusSums->Add(host, { window, nuclei.Data(), { { pixels.values } } });
      if (cellSums)
      {
        cellSums->Add(host, { window, cells.Data(), { { pixels.values } } });
      }
    }
  }
  return TableOf(nucleusSums, cellSums, store.Count(), pixelSize);
}
} // namespace cudaseg::nuclei
