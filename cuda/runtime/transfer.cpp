// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/transfer.h"

#include "cudaseg/runtime/counters.h"
#include "runtime/event.h"
#include "cudaseg/runtime/parallel.h"

#include <algorithm>

namespace cudaseg
{
namespace
{
/** All staging blocks have this size, so that the pool can use them again for any copy. */
constexpr size_t ChunkBytes = size_t{ 8 } << 20;

/** Two pinned blocks, used in turn by the chunks of one copy. */
class Staging
{
public:
  Staging(Context & context, size_t bytes)
    : m_Stream(context.Stream())
    , m_Bytes(bytes)
    , m_Blocks{ StagingBlock(ChunkBytes), StagingBlock(bytes > ChunkBytes ? ChunkBytes : 0) }
  {}

  ~Staging() { device::Drain(m_Stream); }
  Staging(const Staging &) = delete;
  Staging &
  operator=(const Staging &) = delete;

  size_t
  Chunks() const
  {
    return (m_Bytes + ChunkBytes - 1) / ChunkBytes;
  }
  size_t
  Size(size_t chunk) const
  {
    return std::min(ChunkBytes, m_Bytes - chunk * ChunkBytes);
  }
  void *
  Data(size_t chunk) const
  {
    return m_Blocks[chunk % 2].Data();
  }
  Event &
  Moved(size_t chunk)
  {
    return m_Moved[chunk % 2];
  }

private:
  device::Stream m_Stream;
  size_t         m_Bytes;
  Block          m_Blocks[2];
  Event          m_Moved[2];
};
} // namespace

void
Upload(Context & context, void * device, const void * host, size_t bytes)
{
  const device::NamedRange range("upload");
  Staging                  staging(context, bytes);
  for (size_t chunk = 0; chunk < staging.Chunks(); ++chunk)
  {
    if (chunk >= 2)
    {
      staging.Moved(chunk - 2).Wait();
    }
    const size_t offset = chunk * ChunkBytes;
    ParallelCopy(context, staging.Data(chunk), static_cast<const char *>(host) + offset, staging.Size(chunk));
    device::CopyAsync(static_cast<char *>(device) + offset,
                      staging.Data(chunk),
                      staging.Size(chunk),
                      device::Direction::ToDevice,
                      context.Stream());
    staging.Moved(chunk).Record(context.Stream());
  }
  context.Synchronize();
  detail::CountUpload(bytes);
}

void
Download(Context & context, void * host, const void * device, size_t bytes)
{
  const device::NamedRange range("download");
  Staging                  staging(context, bytes);
  for (size_t chunk = 0; chunk <= staging.Chunks(); ++chunk)
  {
    if (chunk < staging.Chunks())
    {
      device::CopyAsync(staging.Data(chunk),
                        static_cast<const char *>(device) + chunk * ChunkBytes,
                        staging.Size(chunk),
                        device::Direction::ToHost,
                        context.Stream());
      staging.Moved(chunk).Record(context.Stream());
    }
    if (chunk > 0)
    {
      const size_t ready = chunk - 1;
      staging.Moved(ready).Wait();
      ParallelCopy(context, static_cast<char *>(host) + ready * ChunkBytes, staging.Data(ready), staging.Size(ready));
    }
  }
  detail::CountDownload(bytes);
}
} // namespace cudaseg
