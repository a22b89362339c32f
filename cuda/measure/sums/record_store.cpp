// SPDX-License-Identifier: Apache-2.0

#include "measure/sums/record_store.h"

#include "cudaseg/runtime/shape.h"
#include "runtime/message.h"

#include <queue>

namespace cudaseg::measure
{
namespace
{
constexpr int      FirstBucketBits = 6;
constexpr uint64_t FewestRecords = 64;

/** A key with the place where it was found. */
template <typename TPlace>
struct Keyed
{
  Key    key;
  TPlace place;

  bool
  operator<(const Keyed & other) const
  {
    return key.first != other.key.first ? key.first < other.key.first : key.second < other.key.second;
  }
  bool
  operator>(const Keyed & other) const
  {
    return other < *this;
  }
};
} // namespace

RecordStore::Shard::Shard(RecordStore & store)
  : m_Store(store)
{
  Rehash(FirstBucketBits);
}

void
RecordStore::Shard::Link(uint64_t * record)
{
  uint64_t *& bucket = m_Buckets[BucketOf(m_Store.KeyOf(record))];
  NextAfter(record) = bucket;
  bucket = record;
}

void
RecordStore::Shard::Rehash(int bits)
{
  m_Buckets = std::vector<uint64_t *>();
  m_Buckets.resize(size_t{ 1 } << bits);
  m_Bits = bits;
  m_Mask = m_Buckets.size() - 1;
  std::for_each(m_Records.begin(), m_Records.end(), [this](uint64_t * record) { Link(record); });
}

void
RecordStore::Shard::Clear()
{
  m_Records.clear();
  m_Blocks.clear();
  m_FreeRecords = m_Greatest = 0;
  m_Least = UINT64_MAX;
  std::fill(m_Buckets.begin(), m_Buckets.end(), nullptr);
}

uint64_t *
RecordStore::Shard::Insert(const Key & key)
{
  const size_t words = m_Store.Words();
  if (m_Records.size() >= m_Store.m_ShardRecords)
  {
    m_Store.Spill(*this);
  }
  if (m_Records.size() == m_Buckets.size())
  {
    const uint64_t expected =
      std::min(m_Store.m_ExpectedKeys / m_Store.m_Shards.size() * 5 / 4, m_Store.m_ShardRecords);
    int bits = m_Bits + 1;
    while (uint64_t{ 1 } << bits < expected)
    {
      ++bits;
    }
    Rehash(bits);
  }
  if (m_FreeRecords == 0) // Blocks grow with the shard, so that a few labels take little and many get huge pages.
  {
    constexpr uint64_t LargestBlock = 4 << 20;
    const uint64_t     bytes = (words + 1) * sizeof(uint64_t);
    m_FreeRecords = std::min({ std::max<uint64_t>(3 * m_Records.size(), FewestRecords),
                               m_Store.m_ShardRecords - m_Records.size(),
                               std::max<uint64_t>(LargestBlock / bytes, 1) });
    m_Free = static_cast<uint64_t *>(m_Blocks.emplace_back(HostPlace, m_FreeRecords * bytes).Data());
  }
  uint64_t * const record = m_Free + 1;
  m_Free += words + 1;
  --m_FreeRecords;
  std::memset(record, 0, words * sizeof(uint64_t));
  record[0] = key.first;
  record[1] = key.second; // It is 0 for a key of one word.
  m_Records.push_back(record);
  m_Least = std::min(m_Least, key.first);
  m_Greatest = std::max(m_Greatest, key.first);
  Link(record);
  return record;
}

RecordStore::RecordStore(Format format, uint64_t memoryBytes, std::string scratchDirectory)
  : m_Format(std::move(format))
  , m_MemoryBytes(memoryBytes)
  , m_BufferRecords(DivideUp(std::clamp<int64_t>(memoryBytes / 256, 4 << 10, 64 << 10), Words() * sizeof(uint64_t)))
  , m_ScratchDirectory(std::move(scratchDirectory))
{
  ShareAmong(1);
}

void
RecordStore::ShareAmong(int threads)
{
  Require(!m_IsFinished, "no pixels can be added to sums that have been read");
  while (m_Shards.size() < static_cast<size_t>(threads))
  {
    m_Shards.emplace_back(*this);
  }
  m_ShardRecords = std::max(m_MemoryBytes / m_Shards.size() / BytesFor(Words()), FewestRecords);
}

void
RecordStore::Merge(const uint64_t * record)
{
  Shard & shard = m_Shards.front();
  m_Format.merge(m_Format.keyWords > 1 ? shard.Find<2>(KeyOf(record)) : shard.Find<1>(KeyOf(record)), record);
}

std::vector<uint64_t *>
RecordStore::Sorted(const std::vector<Shard *> & shards) const
{
  size_t   count = 0;
  uint64_t least = UINT64_MAX;
  uint64_t greatest = 0;
  for (const Shard * shard : shards)
  {
    count += shard->m_Records.size();
    least = std::min(least, shard->m_Least);
    greatest = std::max(greatest, shard->m_Greatest);
  }
  const auto forEachRecord = [&](const auto & visit) {
    for (const Shard * shard : shards)
    {
      std::for_each(shard->m_Records.begin(), shard->m_Records.end(), visit);
    }
  };
  const auto keep = [this](uint64_t *& kept, uint64_t * record) {
    if (kept != nullptr)
    {
      m_Format.merge(kept, record);
    }
    kept = kept != nullptr ? kept : record;
  };

  std::vector<uint64_t *> sorted;
  // Labels are usually numbered without large gaps, and can then be put straight into their places.
  if (m_Format.keyWords == 1 && count > 0 && greatest - least < 4 * count)
  {
    sorted.resize(greatest - least + 1);
    forEachRecord([&](uint64_t * record) { keep(sorted[record[0] - least], record); });
    sorted.erase(std::remove(sorted.begin(), sorted.end(), nullptr), sorted.end());
    return sorted;
  }
  std::vector<Keyed<uint64_t *>> keyed;
  keyed.reserve(count);
  forEachRecord([&](uint64_t * record) { keyed.push_back({ KeyOf(record), record }); });
  std::sort(keyed.begin(), keyed.end());
  sorted.reserve(count);
  for (size_t i = 0; i < count; ++i)
  {
    keep(i > 0 && keyed[i].key == keyed[i - 1].key ? sorted.back() : sorted.emplace_back(), keyed[i].place);
  }
  return sorted;
}

void
RecordStore::WriteList(const std::function<void(const RecordSink &)> & produce)
{
  if (!m_File)
  {
    m_File = std::make_unique<ScratchFile>(m_ScratchDirectory);
  }
  const size_t      bytes = Words() * sizeof(uint64_t);
  const uint64_t    first = m_WrittenRecords;
  std::vector<char> buffer(m_BufferRecords * bytes);
  size_t            held = 0;
  const auto        flush = [&] {
    m_File->Write(m_WrittenRecords * bytes, buffer.data(), held * bytes);
    m_WrittenRecords += held;
    held = 0;
  };
  produce([&](const uint64_t * record) {
    std::memcpy(&buffer[held * bytes], record, bytes);
    if (++held * bytes == buffer.size())
    {
      flush();
    }
  });
  flush();
  if (m_WrittenRecords > first)
  {
    m_Lists.push_back({ first, m_WrittenRecords - first });
  }
}

void
RecordStore::Spill(Shard & shard)
{
  const std::vector<uint64_t *> sorted = Sorted({ &shard });
  {
    const std::lock_guard lock(m_SpillMutex);
    WriteList([&](const RecordSink & sink) { std::for_each(sorted.begin(), sorted.end(), sink); });
  }
  shard.Clear();
}

void
RecordStore::MergeLists(size_t lists, const RecordSink & sink)
{
  struct Reader
  {
    SortedList            unread;
    std::vector<uint64_t> buffer = {};
    size_t                word = 0; ///< Where its present record starts.
  };
  const size_t        words = Words();
  std::vector<Reader> readers;
  for (; readers.size() < lists; m_Lists.pop_front())
  {
    readers.push_back({ m_Lists.front() });
  }
  std::priority_queue<Keyed<Reader *>, std::vector<Keyed<Reader *>>, std::greater<>> heads;
  const auto                                                                         advance = [&](Reader & reader) {
    reader.word += words;
    if (reader.word >= reader.buffer.size())
    {
      const uint64_t count = std::min<uint64_t>(reader.unread.count, m_BufferRecords);
      if (count == 0)
      {
        return;
      }
      reader.buffer.resize(count * words);
      m_File->Read(
        reader.unread.first * words * sizeof(uint64_t), reader.buffer.data(), count * words * sizeof(uint64_t));
      reader.unread = { reader.unread.first + count, reader.unread.count - count };
      reader.word = 0;
    }
    heads.push({ KeyOf(&reader.buffer[reader.word]), &reader });
  };
  std::for_each(readers.begin(), readers.end(), advance);

  std::vector<uint64_t> merged(words);
  for (bool isNewKey = true; !heads.empty();)
  {
    const auto [key, reader] = heads.top();
    heads.pop();
    if (isNewKey)
    {
      std::memcpy(merged.data(), &reader->buffer[reader->word], words * sizeof(uint64_t));
    }
    else
    {
      m_Format.merge(merged.data(), &reader->buffer[reader->word]);
    }
    advance(*reader);
    isNewKey = heads.empty() || !(heads.top().key == key);
    if (isNewKey)
    {
      sink(merged.data());
    }
  }
}

std::vector<uint64_t>
RecordStore::Export()
{
  Finish();
  std::vector<uint64_t> words(Count() * Words());
  for (uint64_t row = 0; row < Count(); ++row)
  {
    std::copy_n(At(row), Words(), &words[row * Words()]);
  }
  return words;
}

void
RecordStore::Import(const std::vector<uint64_t> & words)
{
  Require(words.size() % Words() == 0, "a part was measured with other images than the whole");
  for (size_t first = 0; first < words.size(); first += Words())
  {
    Merge(&words[first]);
  }
}

void
RecordStore::Finish()
{
  if (m_IsFinished)
  {
    return;
  }
  if (!m_File)
  {
    std::vector<Shard *> shards;
    for (Shard & shard : m_Shards)
    {
      shard.m_Buckets = std::vector<uint64_t *>();
      shards.push_back(&shard);
    }
    m_Sorted = Sorted(shards);
    m_Count = m_Sorted.size();
    m_IsFinished = true;
    return;
  }

  for (; !m_Shards.empty(); m_Shards.pop_back())
  {
    Spill(m_Shards.back());
  }
  TrimHostPool(0); // The shards' blocks would otherwise stay beside the buffers that take their place.
  const uint64_t bufferBytes = m_BufferRecords * Words() * sizeof(uint64_t);
  const size_t   buffers = std::max<size_t>(m_MemoryBytes / 2 / bufferBytes, 4);
  while (m_Lists.size() > 1) // If they cannot all be merged at once, the last round gets as many as it can take.
  {
    const size_t lists = m_Lists.size() <= buffers ? m_Lists.size() : std::min(buffers, m_Lists.size() - buffers + 1);
    WriteList([&](const RecordSink & sink) { MergeLists(lists, sink); });
  }
  m_Count = m_Lists.front().count;
  m_Pages.resize(std::min<uint64_t>(buffers, m_Count / m_BufferRecords + 1));
  m_IsFinished = true;
}

const uint64_t *
RecordStore::Load(uint64_t row)
{
  const uint64_t number = row / m_BufferRecords;
  const uint64_t first = number * m_BufferRecords;
  Page &         page = m_Pages[number % m_Pages.size()];
  if (page.number != number)
  {
    page.number = UINT64_MAX;
    page.words.resize(std::min(m_BufferRecords, m_Count - first) * Words());
    m_File->Read((m_Lists.front().first + first) * Words() * sizeof(uint64_t),
                 page.words.data(),
                 page.words.size() * sizeof(uint64_t));
    page.number = number;
  }
  return &page.words[(row - first) * Words()];
}
} // namespace cudaseg::measure
