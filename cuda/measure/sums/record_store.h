// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/pool.h"
#include "cudaseg/runtime/scratch_file.h"
#include "measure/sums/records.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace cudaseg::measure
{
/** Records by their keys, on the host and within an allowance of memory.
 *
 * Each thread adds to a shard of its own, which is a hash table. A shard that is full is sorted and written to a
 * scratch file, and starts empty again. So one key may have several records, until Finish merges and sorts them. */
class RecordStore
{
public:
  struct Format
  {
    int                                                       keyWords;
    int                                                       words;
    std::function<void(uint64_t * to, const uint64_t * from)> merge;
  };

  /** It has a cache line of its own, because its neighbour belongs to another thread. */
  class alignas(64) Shard
  {
  public:
    explicit Shard(RecordStore & store);

    /** The record of a key, which is made if there is none. It is valid until the next call. */
    template <int VKeyWords>
    uint64_t *
    Find(const Key & key)
    {
      for (uint64_t * record = m_Buckets[BucketOf(key)]; record != nullptr; record = NextAfter(record))
      {
        if (record[0] == key.first && (VKeyWords == 1 || record[1] == key.second))
        {
          return record;
        }
      }
      return Insert(key);
    }

  private:
    friend class RecordStore;

    /** Consecutive labels get consecutive buckets. Those that are in use at one time then seldom share a bucket, and
     * neighbours in the image share cache lines. */
    size_t
    BucketOf(const Key & key) const
    {
      constexpr uint64_t Golden = 0x9e3779b97f4a7c15;
      const uint64_t     far = ((key.first >> m_Bits) + key.second * Golden) * Golden;
      return (key.first + (far >> (64 - m_Bits))) & m_Mask;
    }

    /** The word before a record points to the next one in its bucket. */
    static uint64_t *&
    NextAfter(uint64_t * record)
    {
      return reinterpret_cast<uint64_t **>(record)[-1];
    }

    uint64_t *
    Insert(const Key & key);
    void
    Link(uint64_t * record);
    void
    Rehash(int bits);
    void
    Clear();

    RecordStore &           m_Store;
    std::vector<uint64_t *> m_Buckets;
    int                     m_Bits = 0; ///< There are 2 to this power buckets.
    uint64_t                m_Mask = 0;
    std::vector<uint64_t *> m_Records;
    uint64_t                m_Least = UINT64_MAX; ///< This and the next bound the first words of the keys.
    uint64_t                m_Greatest = 0;
    std::vector<Block>      m_Blocks;
    uint64_t *              m_Free = nullptr; ///< The room that is left in the last block.
    uint64_t                m_FreeRecords = 0;
  };

  RecordStore(Format format, uint64_t memoryBytes, std::string scratchDirectory);

  /** The memory that a record of so many words takes, with its share of the tables. */
  static constexpr uint64_t
  BytesFor(uint64_t words)
  {
    constexpr uint64_t Overhead = 9; // Its link, two buckets, two places in a growing list, and four for sorting.
    return (words + Overhead) * sizeof(uint64_t);
  }

  int
  Words() const
  {
    return m_Format.words;
  }
  uint64_t
  MemoryBytes() const
  {
    return m_MemoryBytes;
  }

  /** A hint that saves growing the tables step by step. */
  void
  Expect(uint64_t keys)
  {
    m_ExpectedKeys = keys;
  }
  /** Makes a shard for each of so many threads. */
  void
  ShareAmong(int threads);
  Shard &
  ShardOf(int thread)
  {
    return m_Shards[thread];
  }
  /** Adds a record that was summed elsewhere. */
  void
  Merge(const uint64_t * record);

  /** Finishes, and gives all the records in a form that can be sent to another process. */
  std::vector<uint64_t>
  Export();
  /** Adds what another store has exported. */
  void
  Import(const std::vector<uint64_t> & words);

  /** Ends the adding. Calling it again does nothing. */
  void
  Finish();
  /** After Finish, the number of keys. */
  uint64_t
  Count() const
  {
    return m_Count;
  }
  /** After Finish, the record with so many lower keys. It is valid until the next call. */
  const uint64_t *
  At(uint64_t row)
  {
    if (m_File)
    {
      return Load(row);
    }
    // Rows are mostly read in order, but the records lie in the order in which they were first met.
    constexpr uint64_t Ahead = 8;
    const uint64_t *   later = m_Sorted[std::min(row + Ahead, m_Count - 1)];
    __builtin_prefetch(later);
    __builtin_prefetch(later + Words() - 1);
    return m_Sorted[row];
  }

private:
  /** Records in the scratch file, in rising order. */
  struct SortedList
  {
    uint64_t first;
    uint64_t count;
  };
  /** Consecutive records of the result, read from the file. */
  struct Page
  {
    uint64_t              number = UINT64_MAX;
    std::vector<uint64_t> words;
  };
  using RecordSink = std::function<void(const uint64_t *)>;

  Key
  KeyOf(const uint64_t * record) const
  {
    return { record[0], m_Format.keyWords > 1 ? record[1] : 0 };
  }
  /** The records of some shards in rising order, where those of one key have been merged into one of them. */
  std::vector<uint64_t *>
  Sorted(const std::vector<Shard *> & shards) const;
  void
  Spill(Shard & shard);
  /** Appends the records that `produce` gives to the file, as one list. */
  void
  WriteList(const std::function<void(const RecordSink &)> & produce);
  /** Takes the first lists off the queue, and gives their records in order and merged. */
  void
  MergeLists(size_t lists, const RecordSink & sink);
  const uint64_t *
  Load(uint64_t row);

  Format            m_Format;
  uint64_t          m_MemoryBytes;
  uint64_t          m_BufferRecords; ///< So many are read or written at a time.
  std::string       m_ScratchDirectory;
  std::deque<Shard> m_Shards;
  uint64_t          m_ShardRecords = 0; ///< The most that a shard holds.
  uint64_t          m_ExpectedKeys = 0;

  std::mutex                   m_SpillMutex; ///< It guards the next three.
  std::unique_ptr<ScratchFile> m_File;
  uint64_t                     m_WrittenRecords = 0;
  std::deque<SortedList>       m_Lists;

  bool                    m_IsFinished = false;
  uint64_t                m_Count = 0;
  std::vector<uint64_t *> m_Sorted; ///< The result, if nothing was spilled. Otherwise it is the only list in the file.
  std::vector<Page>       m_Pages;  ///< Each page of that list has one place here, which it shares with distant ones.
};
} // namespace cudaseg::measure
