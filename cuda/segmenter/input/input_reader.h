// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/segmenter/input_rules.h"

namespace cudaseg
{
/** A source with its input rules. It brings any box of the image into a context's memory, ready for a filter. */
class InputReader
{
public:
  InputReader(ImageSource source, InputRules rules, std::optional<ImageRole> role, bool fillsMissing);

  const ImageSource &
  Source() const
  {
    return m_Source;
  }
  const InputRules &
  Rules() const
  {
    return m_Rules;
  }

  /** The size of one pixel of the values. */
  uint64_t
  ValueBytes() const
  {
    return uint64_t{ m_Rules.Bands() } * m_Rules.Type().bytes;
  }
  /** What a read takes on the host for each pixel. It is 0 if the source lends pixels that need no change. */
  uint64_t
  ReadBytes() const
  {
    return m_Source.heldBytes + m_Rules.WorkBytes();
  }

  /** The pixels are valid until the next read. Missing ones are filled only in a box of whole slices. */
  PreparedPixels
  Read(Context & context, const Window & box, bool fills = true) const;

private:
  /** Fills each slice in which nothing is present from the nearest that has something, which may be outside the box. */
  void
  FillEmptySlices(Context & context, Pixels values, int64_t first, const std::vector<uint8_t> & isPresent) const;

  ImageSource               m_Source;
  InputRules                m_Rules;
  std::optional<ImageRole>  m_Role;
  bool                      m_FillsMissing;
  mutable std::vector<bool> m_IsKnownEmpty; ///< For each slice, so that no empty one is searched twice.
};

/** Refuses a further image whose size is not that of the main one. */
void
RequireSameSize(const ImageSource & other, const ImageSource & image);

/** Memory and the place where it lies. */
template <typename T>
struct Placed
{
  T *   data;
  Place place;
};

/** Copies between the host and a device, whichever back end the context has. `name` is for messages. */
void
CopyAcross(Context & context, Placed<void> to, Placed<const void> from, size_t bytes, const std::string & name);

/** The same threads as the context's, on the host or on a device. */
ContextOptions
OptionsFor(const Context & context, Place place);

/** Keeps in `pixels.present` only what is also in a mask. Either may be null. */
void
IntersectWith(Context & context, PreparedPixels & pixels, const uint8_t * mask, int64_t count);
} // namespace cudaseg
