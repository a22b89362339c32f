// SPDX-License-Identifier: Apache-2.0

#include "nuclei/tiles/checkpoint.h"

#include "nuclei/map/grid.h"
#include "cudaseg/runtime/error.h"
#include "runtime/platform/platform.h"

#include <cerrno>
#include <system_error>

namespace cudaseg::nuclei
{
namespace
{
constexpr std::string_view Title = "cudaseg nuclei checkpoint 2\n";
constexpr std::string_view FirstVersionTitle = "cudaseg nuclei checkpoint 1\n";

/** The FNV-1a hash. */
uint64_t
HashOf(std::string_view bytes)
{
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes)
  {
    hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  }
  return hash;
}

template <typename T>
std::string
BytesOf(const T * values, size_t count = 1)
{
  return count > 0 ? std::string(reinterpret_cast<const char *>(values), count * sizeof(T)) : std::string();
}

/** A tile's entry in the file, without the hash that ends it. */
std::string
EntryOf(uint64_t inputs, const std::vector<Record> & records)
{
  const uint64_t count = records.size();
  return BytesOf(&inputs) + BytesOf(&count) + BytesOf(records.data(), count);
}

/** Whether a record from a file has values in the ranges that keep painting within its arrays. */
bool
IsSound(const Record & record)
{
  const auto [least, greatest] = std::minmax_element(record.outline, record.outline + Directions);
  return record.x >= 0 && record.y >= 0 && record.mean <= LargestOfAllScales * Steps &&
         std::hypot(record.stretch, record.shear) < record.mean && *least > 0 && *greatest < 2 * Record::OnEllipse;
}
} // namespace

Checkpoint::Checkpoint(std::string path, std::string_view job)
  : m_Path(std::move(path))
  , m_File(platform::OpenForAppending(m_Path), std::fclose)
{
  if (!m_File || std::fseek(m_File.get(), 0, SEEK_SET) != 0)
  {
    Fail("open");
  }
  if (!platform::TryToLock(m_File.get()))
  {
    throw Error(ErrorKind::InvalidInput, "the checkpoint '" + m_Path + "' is in use by another run; name another file");
  }
  const uint64_t    hash = HashOf(job);
  const std::string header = std::string(Title) + BytesOf(&hash);
  std::string       found(header.size(), 0);
  found.resize(std::fread(found.data(), 1, found.size(), m_File.get()));
  if (found.compare(0, FirstVersionTitle.size(), FirstVersionTitle) == 0)
  {
    Truncate(0);
    found.clear();
    m_WasEmptied = true;
  }
  if (header.compare(0, found.size(), found) != 0)
  {
    if (found.compare(0, Title.size(), Title) == 0)
    {
      RefuseOtherJob();
    }
    throw Error(ErrorKind::InvalidInput, "'" + m_Path + "' exists and is no checkpoint; name another file");
  }
  if (found.size() < header.size())
  {
    m_IsAtEnd = true;
    Append(std::string_view(header).substr(found.size()));
  }
}

std::optional<std::vector<Record>>
Checkpoint::Recall(uint64_t inputs)
{
  if (m_IsAtEnd)
  {
    return std::nullopt;
  }
  std::FILE * const file = m_File.get();
  const int64_t     start = platform::PositionIn(file);
  uint64_t          keptInputs = 0;
  uint64_t          count = 0;
  uint64_t          hash = 0;
  if (std::fread(&keptInputs, sizeof(keptInputs), 1, file) == 1 && std::fread(&count, sizeof(count), 1, file) == 1 &&
      count <= TileSize * TileSize / 4)
  {
    std::vector<Record> records(count);
    if ((count == 0 || std::fread(records.data(), sizeof(Record), count, file) == count) &&
        std::fread(&hash, sizeof(hash), 1, file) == 1 && hash == HashOf(EntryOf(keptInputs, records)) &&
        std::all_of(records.begin(), records.end(), IsSound))
    {
      if (keptInputs != inputs)
      {
        RefuseOtherJob();
      }
      return records;
    }
  }
  Truncate(start); // What follows was being written when the run ended.
  m_IsAtEnd = true;
  return std::nullopt;
}

void
Checkpoint::Keep(uint64_t inputs, const std::vector<Record> & records)
{
  const std::string entry = EntryOf(inputs, records);
  const uint64_t    hash = HashOf(entry);
  Append(entry + BytesOf(&hash));
}

void
Checkpoint::Append(std::string_view bytes)
{
  std::FILE * const file = m_File.get();
  if (!platform::SeekToEnd(file) || std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size() ||
      std::fflush(file) != 0)
  {
    Fail("write");
  }
}

void
Checkpoint::Truncate(int64_t bytes)
{
  if (std::ferror(m_File.get()) != 0 || !platform::Truncate(m_File.get(), bytes))
  {
    Fail("read");
  }
}

void
Checkpoint::RefuseOtherJob() const
{
  throw Error(ErrorKind::InvalidInput,
              "'" + m_Path +
                "' is the checkpoint of another image or other settings: the pixels, the mask, the "
                "probability map or an option has changed; repeat that run, delete the file or name another");
}

void
Checkpoint::Fail(const char * verb) const
{
  throw Error(ErrorKind::Storage,
              std::string("cannot ") + verb + " the checkpoint '" + m_Path +
                "': " + std::generic_category().message(errno) + "; keep it elsewhere");
}
} // namespace cudaseg::nuclei
