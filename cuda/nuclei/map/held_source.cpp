// SPDX-License-Identifier: Apache-2.0

#include "nuclei/map/held_source.h"

#include "cudaseg/primitives/crop.h"
#include "cudaseg/runtime/buffer.h"

#include <memory>

namespace cudaseg::nuclei
{
namespace
{
/** Cuts boxes out of an image that is on a device. */
class Cutter
{
public:
  Cutter(Context & context, const NucleusSource & source)
    : m_Context(context)
    , m_Shape{ source.width, source.height, 1 }
    , m_Bands(source.bands)
    , m_Whole(source.read(source.Whole()))
  {}

  /** After an error, queued work may still read the image, which its owner is then free to change. */
  ~Cutter() { device::Drain(m_Context.Stream()); }

  Cutter(const Cutter &) = delete;
  Cutter &
  operator=(const Cutter &) = delete;

  const NucleusPixels &
  Whole() const
  {
    return m_Whole;
  }

  NucleusPixels
  Read(const Box & box)
  {
    m_Parts.clear();
    const ElementType type = m_Whole.pixels.Type();
    return { { Cut(m_Whole.pixels.Data(), m_Bands * type.bytes, box), type },
             static_cast<const uint8_t *>(Cut(m_Whole.mask, 1, box)),
             static_cast<const float *>(Cut(m_Whole.probability, sizeof(float), box)) };
  }

private:
  const void *
  Cut(const void * from, int64_t pixelBytes, const Box & box)
  {
    if (from == nullptr)
    {
      return nullptr;
    }
    void * const part = m_Parts.emplace_back(m_Context, box.Count() * pixelBytes).Data();
    Crop(m_Context, from, part, pixelBytes, { m_Shape, { box.x, box.y, 0 }, { box.width, box.height, 1 } });
    return part;
  }

  Context &                 m_Context;
  Shape                     m_Shape;
  int64_t                   m_Bands;
  NucleusPixels             m_Whole;
  std::vector<Buffer<char>> m_Parts;
};
} // namespace

NucleusSource
HeldIfSmall(Context & context, const NucleusSource & source)
{
  NucleusSource held = source;
  if (const int64_t count = source.Whole().Count();
      context.OnDevice() && !source.isEmpty && count > 0 && count <= source.largestRead)
  {
    const auto cutter = std::make_shared<Cutter>(context, source);
    held.whole = cutter->Whole();
    held.read = [cutter](const Box & box) { return cutter->Read(box); };
  }
  return held;
}
} // namespace cudaseg::nuclei
