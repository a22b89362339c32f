// SPDX-License-Identifier: Apache-2.0
#include "runtime/scratch_stores.h"

#include "cudaseg/runtime/transfer.h"

#include <algorithm>
#include <cstring>

namespace cudaseg
{
namespace
{
constexpr size_t PieceBytes = size_t{ 32 } << 20;
constexpr size_t StretchBytes = size_t{ 256 } << 10;

bool
IsZero(const uint8_t * bytes, size_t count)
{
  return bytes[0] == 0 && std::memcmp(bytes, bytes + 1, count - 1) == 0;
}
} // namespace

void
SliceStore::Put(Context & context, int64_t first, int64_t end, const void * data, const Inspector & inspect) const
{
  const size_t bytes = (end - first) * m_SliceBytes;
  const Block  staging(HostPlace, context.OnDevice() ? std::min(bytes, PieceBytes) : 0);
  for (size_t done = 0; done < bytes; done += PieceBytes)
  {
    const size_t    size = std::min(PieceBytes, bytes - done);
    const uint8_t * piece = static_cast<const uint8_t *>(data) + done;
    if (context.OnDevice())
    {
      Download(context, staging.Data(), piece, size);
      piece = static_cast<const uint8_t *>(staging.Data());
    }
    for (size_t at = 0; at < size; at += StretchBytes)
    {
      const size_t count = std::min(StretchBytes, size - at);
      if (inspect)
      {
        inspect(piece + at, count);
      }
      if (!IsZero(piece + at, count))
      {
        m_File.Write((first + 1) * m_SliceBytes + done + at, piece + at, count);
      }
    }
  }
}

void
SliceStore::Get(Context & context, int64_t first, int64_t end, void * data) const
{
  const size_t bytes = (end - first) * m_SliceBytes;
  const Block  staging(HostPlace, context.OnDevice() ? std::min(bytes, PieceBytes) : 0);
  for (size_t done = 0; done < bytes; done += PieceBytes)
  {
    const size_t size = std::min(PieceBytes, bytes - done);
    void *       piece = static_cast<uint8_t *>(data) + done;
    m_File.Read((first + 1) * m_SliceBytes + done, context.OnDevice() ? staging.Data() : piece, size);
    if (context.OnDevice())
    {
      Upload(context, piece, staging.Data(), size);
    }
  }
}
} // namespace cudaseg
