// SPDX-License-Identifier: Apache-2.0

#include "measure/label_sums.h"

#include "measure/sums/sweep.h"
#include "runtime/message.h"

namespace cudaseg
{
using namespace measure;

namespace
{
void
MergePart(WideSum & to, const WideSum & from)
{
  PlainAdder::Add(to, from.low);
  to.high += from.high;
}

void
MergePart(PositionSums & to, const PositionSums & from)
{
  to.pixels += from.pixels;
  for (int axis = 0; axis < 3; ++axis)
  {
    to.indices[axis] += from.indices[axis];
    PlainAdder::Raise(to.highest[axis], from.highest[axis]);
    PlainAdder::Raise(to.lowestComplement[axis], from.lowestComplement[axis]);
  }
}

void
MergePart(ShapeSums & to, const ShapeSums & from)
{
  for (size_t product = 0; product < std::size(to.products); ++product)
  {
    MergePart(to.products[product], from.products[product]);
  }
  to.borderPixels += from.borderPixels;
  for (int axis = 0; axis < 3; ++axis)
  {
    to.borderFaces[axis] += from.borderFaces[axis];
  }
}

void
MergePart(WholeSums & to, const WholeSums & from)
{
  to.count += from.count;
  to.sum += from.sum;
  MergePart(to.squares, from.squares);
  PlainAdder::Raise(to.greatest, from.greatest);
  PlainAdder::Raise(to.leastComplement, from.leastComplement);
}

void
MergePart(RealSums & to, const RealSums & from)
{
  to.count += from.count;
  to.sum.Merge(from.sum);
  to.squares.Merge(from.squares);
  PlainAdder::Raise(to.greatest, from.greatest);
  PlainAdder::Raise(to.leastComplement, from.leastComplement);
}

void
MergePart(uint64_t & to, uint64_t from)
{
  to += from;
}

void
MergePart(RealTotal & to, const RealTotal & from)
{
  to.sum.Merge(from.sum);
  to.hasInfinity[0] |= from.hasInfinity[0];
  to.hasInfinity[1] |= from.hasInfinity[1];
}

template <typename TPart>
void
MergeAt(uint64_t * to, const uint64_t * from, int word)
{
  MergePart(PartOf<TPart>(to, word), PartOf<TPart>(from, word));
}
} // namespace

LabelSums::Layout::Layout(const Contents & contents)
  : chords(contents.dimension == 3   ? VolumeDirections
           : contents.dimension == 2 ? SliceDirections
                                     : 0)
  , words(chords > 0 ? ChordsWord + chords : ShapeWord)
{
  for (const auto & [type, bands] : contents.images)
  {
    for (unsigned band = 0; band < bands; ++band)
    {
      types.push_back(type);
      bandWords.push_back(words);
      words += chords > 0 ? (HasWholeSums(type) ? WordsOf<WholeSums> : WordsOf<RealSums>)
                          : (HasWholeSums(type) ? 1 : WordsOf<RealTotal>);
    }
  }
}

void
LabelSums::Layout::Merge(uint64_t * to, const uint64_t * from) const
{
  MergeAt<PositionSums>(to, from, 0);
  if (chords > 0)
  {
    MergeAt<ShapeSums>(to, from, ShapeWord);
  }
  for (int word = ChordsWord; word < ChordsWord + chords; ++word)
  {
    to[word] += from[word];
  }
  for (size_t band = 0; band < types.size(); ++band)
  {
    const bool isWhole = HasWholeSums(types[band]);
    const auto merge = chords > 0 ? (isWhole ? MergeAt<WholeSums> : MergeAt<RealSums>)
                                  : (isWhole ? MergeAt<uint64_t> : MergeAt<RealTotal>);
    merge(to, from, bandWords[band]);
  }
}

LabelSums::LabelSums(const Shape &       shape,
                     Contents            contents,
                     uint64_t            memoryBytes,
                     const std::string & scratchDirectory,
                     LabelCoding         coding)
  : m_Contents(std::move(contents))
  , m_Layout(m_Contents)
  , m_Coding(std::move(coding))
  , m_Records({ LabelRule::KeyWords,
                m_Layout.words,
                [this](uint64_t * to, const uint64_t * from) { m_Layout.Merge(to, from); } },
              memoryBytes,
              scratchDirectory)
  , m_Empty(m_Layout.words)
{
  const int bits = m_Layout.chords > 0 ? 29 : 32;
  Require(std::max({ shape.nx, shape.ny, shape.nz }) < (int64_t{ 1 } << bits) - 1,
          "a table needs every axis shorter than 2^",
          bits,
          " voxels");
}

uint64_t
LabelSums::BytesForLabel(const Contents & contents)
{
  return RecordStore::BytesFor(Layout(contents).words);
}

void
LabelSums::Add(Context & context, const PixelsToSum & pixels)
{
  const std::vector<Band> bands = ListBands(pixels, m_Contents.images, m_Layout.bandWords);
  const Piece             piece = PieceOf(pixels, std::max(m_Layout.chords, 1), bands);
  const bool              hasOnlyMeans = m_Layout.chords == 0;
  Require(!hasOnlyMeans ||
            std::all_of(bands.begin(), bands.end(), [](const Band & band) { return band.present == nullptr; }),
          "sums that have only means cannot leave out flagged pixels");
  Sweep(context,
        hasOnlyMeans ? Rule(MeanRule{ { piece } }) : LabelRule{ { piece }, m_Contents.dimension == 3 },
        m_Coding,
        m_Records);
  m_AddedPixels += (pixels.box.size.Rows() - pixels.firstRow) * pixels.box.size.nx;
}

const uint64_t *
LabelSums::RecordOf(uint64_t label, uint64_t lowerLabels)
{
  m_Records.Finish();
  for (uint64_t first = 0, end = m_Records.Count(), row = std::min(lowerLabels, end - 1); first < end;
       row = (first + end) / 2)
  {
    const uint64_t * record = m_Records.At(row);
    if (record[0] == label)
    {
      return record;
    }
    first = record[0] < label ? row + 1 : first;
    end = record[0] < label ? end : row;
  }
  return m_Empty.data();
}

BandStatistics
LabelSums::StatisticsOf(const uint64_t * record, size_t band) const
{
  const ElementType type = m_Layout.types[band];
  const int         word = m_Layout.bandWords[band];
  return HasWholeSums(type) ? measure::StatisticsOf(PartOf<WholeSums>(record, word), type)
                            : measure::StatisticsOf(PartOf<RealSums>(record, word));
}

double
LabelSums::MeanOf(const uint64_t * record, size_t band) const
{
  const ElementType type = m_Layout.types[band];
  const int         word = m_Layout.bandWords[band];
  const uint64_t    pixels = PartOf<PositionSums>(record).pixels;
  return m_Layout.chords > 0  ? StatisticsOf(record, band).mean
         : HasWholeSums(type) ? static_cast<double>(static_cast<int64_t>(record[word])) / static_cast<double>(pixels)
                              : measure::MeanOf(PartOf<RealTotal>(record, word), pixels);
}
} // namespace cudaseg
