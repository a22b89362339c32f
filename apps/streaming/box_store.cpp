// SPDX-License-Identifier: Apache-2.0

#include "streaming/box_store.h"

#include <algorithm>

namespace cudaseg::app
{

BoxStore::BoxStore(const std::optional<std::filesystem::path> & scratch)
  : m_File(scratch ? std::make_unique<ScratchFile>(scratch->string()) : nullptr)
{}

void
BoxStore::Append(const Image & slab)
{
  m_Image = slab;
  if (m_File)
  {
    m_Image.samples.reset();
    // Zeros take no disk.
    if (slab.Bytes().find_first_not_of('\0') != std::string_view::npos)
    {
      m_File->Write(m_Rows * slab.geometry.size[0] * slab.VoxelBytes(), slab.samples.get(), slab.ByteCount());
    }
  }
  m_Rows += slab.Depth();
}

std::pair<Image, Box>
BoxStore::Read(const Box & box) const
{
  const auto width = static_cast<std::int64_t>(m_Image.geometry.size[0]);
  if (!m_File)
  {
    return { m_Image, { 0, 0, width, static_cast<std::int64_t>(m_Rows) } };
  }
  Image part = m_Image;
  part.geometry.size = { static_cast<std::size_t>(box.width), 1, static_cast<std::size_t>(box.height) };
  part.Allocate();
  const std::size_t rowBytes = box.width * part.VoxelBytes();
  for (std::int64_t y = 0; y < box.height; ++y)
  {
    m_File->Read(((box.y + y) * width + box.x) * part.VoxelBytes(), part.Data<char>() + y * rowBytes, rowBytes);
  }
  return { part, box };
}

} // namespace cudaseg::app
