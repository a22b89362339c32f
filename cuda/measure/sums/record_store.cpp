// SPDX-License-Identifier: Apache-2.0

#include "measure/sums/record_store.h"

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
  m_FreeRecords = 0;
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
    Rehash(m_Bits + 1);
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
  Link(record);
  return record;
}

RecordStore::RecordStore(Format format, uint64_t memoryBytes, std::string scratchDirectory)
  : m_Format(std::move(format))
  , m_MemoryBytes(memoryBytes)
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

void
RecordStore::Sort(std::vector<uint64_t *> & records) const
{
  std::vector<Keyed<uint64_t *>> keyed;
  keyed.reserve(records.size());
  uint64_t least = UINT64_MAX;
  uint64_t greatest = 0;
  for (uint64_t * record : records)
  {
    keyed.push_back({ KeyOf(record), record });
    least = std::min(least, record[0]);
    greatest = std::max(greatest, record[0]);
  }
  const auto keep = [this](uint64_t *& kept, uint64_t * record) {
    if (kept != nullptr)
    {
      m_Format.merge(kept, record);
    }
    kept = kept != nullptr ? kept : record;
  };
  // Labels are usually numbered without large gaps, and can then be put straight into their places.
  if (m_Format.keyWords == 1 && !keyed.empty() && greatest - least < 2 * keyed.size())
  {
    records.assign(greatest - least + 1, nullptr);
    for (const auto & [key, record] : keyed)
    {
      keep(records[key.first - least], record);
    }
    records.erase(std::remove(records.begin(), records.end(), nullptr), records.end());
    return;
  }
  std::sort(keyed.begin(), keyed.end());
  records.clear();
  for (size_t i = 0; i < keyed.size(); ++i)
  {
    keep(i > 0 && keyed[i].key == keyed[i - 1].key ? records.back() : records.emplace_back(), keyed[i].place);
  }
}

size_t
RecordStore::BufferRecords() const
{
  const uint64_t bytes = std::clamp<uint64_t>(m_MemoryBytes / 256, 4 << 10, 256 << 10);
  return std::max<uint64_t>(bytes / (Words() * sizeof(uint64_t)), 1);
}

void
RecordStore::WriteList(const std::function<void(const RecordSink &)> & produce)
{
  if (!m_File)
  {
    m_File.emplace(m_ScratchDirectory);
  }
  const size_t      bytes = Words() * sizeof(uint64_t);
  const uint64_t    first = m_WrittenRecords;
  std::vector<char> buffer(BufferRecords() * bytes);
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
  Sort(shard.m_Records);
  {
    const std::lock_guard lock(m_SpillMutex);
    WriteList([&](const RecordSink & sink) { std::for_each(shard.m_Records.begin(), shard.m_Records.end(), sink); });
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
      const uint64_t count = std::min<uint64_t>(reader.unread.count, BufferRecords());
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

void
RecordStore::Finish()
{
  if (m_IsFinished)
  {
    return;
  }
  if (!m_File)
  {
    for (Shard & shard : m_Shards)
    {
      m_Sorted.insert(m_Sorted.end(), shard.m_Records.begin(), shard.m_Records.end());
      shard.m_Records = std::vector<uint64_t *>();
      shard.m_Buckets = std::vector<uint64_t *>();
    }
    Sort(m_Sorted);
    m_Count = m_Sorted.size();
    m_IsFinished = true;
    return;
  }

  for (; !m_Shards.empty(); m_Shards.pop_back())
  {
    Spill(m_Shards.back());
  }
  TrimHostPool(0); // The shards' blocks would otherwise stay beside the buffers that take their place.
  // Half of the memory is for the lists' buffers, and half for the result.
  const size_t words = Words();
  const size_t mostLists = std::max<size_t>(m_MemoryBytes / 2 / (BufferRecords() * words * sizeof(uint64_t)), 4);
  while (m_Lists.size() > mostLists)
  {
    const size_t lists = std::min(mostLists, m_Lists.size() - mostLists + 1);
    WriteList([&](const RecordSink & sink) { MergeLists(lists, sink); });
  }
  m_Paged.emplace(m_WrittenRecords * words, m_MemoryBytes / 2, m_ScratchDirectory);
  MergeLists(m_Lists.size(), [&](const uint64_t * record) {
    for (size_t word = 0; word < words; ++word)
    {
      std::memcpy(&m_Paged->Change(m_Count * words + word), record + word, sizeof(uint64_t));
    }
    ++m_Count;
  });
  m_File.reset();
  m_Loaded.resize(words);
  m_IsFinished = true;
}

const uint64_t *
RecordStore::Load(uint64_t row)
{
  for (size_t word = 0; row != m_LoadedRow && word < m_Loaded.size(); ++word)
  {
    std::memcpy(&m_Loaded[word], &m_Paged->Get(row * m_Loaded.size() + word), sizeof(uint64_t));
  }
  m_LoadedRow = row;
  return m_Loaded.data();
}
} // namespace cudaseg::measure
