// SPDX-License-Identifier: Apache-2.0

#include "measure/contact_sums.h"

#include "measure/sums/sweep.h"

namespace cudaseg
{
using namespace measure;

namespace
{
std::vector<int>
BandWordsOf(const std::vector<BandTypes> & images)
{
  std::vector<int> words;
  for (const BandTypes & image : images)
  {
    for (unsigned band = 0; band < image.bands; ++band)
    {
      words.push_back(WordsOf<PairSums> + static_cast<int>(words.size()));
    }
  }
  return words;
}

RecordStore::Format
FormatFor(size_t bands)
{
  const int words = WordsOf<PairSums> + static_cast<int>(bands);
  return { ContactRule::KeyWords, words, [words](uint64_t * to, const uint64_t * from) {
            for (int axis = 0; axis < 3; ++axis)
            {
              PartOf<PairSums>(to).faces[axis] += PartOf<PairSums>(from).faces[axis];
            }
            PartOf<PairSums>(to).halfRows += PartOf<PairSums>(from).halfRows;
            for (int word = WordsOf<PairSums>; word < words; ++word)
            {
              PlainAdder::Raise(to[word], from[word]);
            }
          } };
}
} // namespace

ContactSums::ContactSums(std::vector<BandTypes> images,
                         uint64_t               memoryBytes,
                         const std::string &    scratchDirectory,
                         LabelCoding            coding)
  : m_Images(std::move(images))
  , m_BandWords(BandWordsOf(m_Images))
  , m_Coding(std::move(coding))
  , m_Records(FormatFor(m_BandWords.size()), memoryBytes, scratchDirectory)
{}

void
ContactSums::Add(Context & context, const PixelsToSum & pixels)
{
  const std::vector<Band> bands = ListBands(pixels, m_Images, m_BandWords);
  Sweep(context, ContactRule{ PieceOf(pixels, AxisDirections, bands) }, m_Coding, m_Records);
}

double
ContactSums::LowestPassOf(const uint64_t * record, size_t band) const
{
  const uint64_t complement = record[m_BandWords[band]];
  return complement != 0 ? ValueOfKey(~complement) : std::nan("");
}
} // namespace cudaseg
