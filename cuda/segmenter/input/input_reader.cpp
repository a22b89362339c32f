// SPDX-License-Identifier: Apache-2.0

#include "segmenter/input/input_reader.h"

#include "cudaseg/runtime/transfer.h"
#include "runtime/message.h"

namespace cudaseg
{
namespace
{
/** A context in some place: the given one if it is there already. */
class ContextIn
{
public:
  ContextIn(Context & given, Place place)
    : m_Own(place == given.GetPlace() ? nullptr : std::make_unique<Context>(OptionsFor(given, place)))
    , m_Context(m_Own ? *m_Own : given)
  {}

  Context &
  Get() const
  {
    return m_Context;
  }

private:
  std::unique_ptr<Context> m_Own;
  Context &                m_Context;
};

/** A box of a part, which is copied only if its rows do not follow each other. */
PreparedPixels
CutOut(Context & context, const ImagePart & part, const Window & box, unsigned bands)
{
  const Voxel &  from = part.box.corner;
  const Window   window{ part.box.size,
                         { box.corner.x - from.x, box.corner.y - from.y, box.corner.z - from.z },
                         box.size };
  const int64_t  skip = IndexOf(window.whole, window.corner);
  PreparedPixels cut{ part.pixels + skip * bands, (ConstPixels(part.present) + skip).As<uint8_t>(), { part.owner } };
  if (box.size.Count() > 0 && window.RowStart(box.size.Rows() - 1) + box.size.nx != skip + box.size.Count())
  {
    const auto crop = [&](const void * whole, int64_t pixelBytes) {
      void * dense = cut.Allocate(context, box.size.Count() * pixelBytes);
      Crop(context, whole, dense, pixelBytes, window);
      return dense;
    };
    cut.values = { crop(part.pixels.Data(), int64_t{ bands } * part.pixels.Type().bytes), part.pixels.Type() };
    cut.present = part.present == nullptr ? nullptr : static_cast<uint8_t *>(crop(part.present, 1));
  }
  return cut;
}

PreparedPixels
Moved(Context & to, Context & from, PreparedPixels pixels, int64_t count, unsigned bands, const std::string & name)
{
  if (&to == &from)
  {
    return pixels;
  }
  PreparedPixels moved{ pixels.values };
  const auto     copy = [&](const void * data, int64_t bytes) {
    void * room = moved.Allocate(to, bytes);
    from.Synchronize();
    CopyAcross(to, { room, to.GetPlace() }, { data, from.GetPlace() }, bytes, name);
    return room;
  };
  moved.values = { copy(pixels.values.Data(), count * bands * pixels.values.Type().bytes), pixels.values.Type() };
  moved.present = pixels.present == nullptr ? nullptr : static_cast<uint8_t *>(copy(pixels.present, count));
  return moved;
}

} // namespace

ContextOptions
OptionsFor(const Context & context, Place place)
{
  return { place == HostPlace ? Backend::Cpu : Backend::Cuda, context.Threads(), place, {}, nullptr };
}

void
RequireSameSize(const ImageSource & other, const ImageSource & image)
{
  const Shape & shape = other.shape;
  Require(shape.nx == image.shape.nx && shape.ny == image.shape.ny && shape.nz == image.shape.nz,
          other.name,
          " has another size than ",
          image.name,
          "; resample it onto that grid");
}

void
CopyAcross(Context & context, Placed<void> to, Placed<const void> from, size_t bytes, const std::string & name)
{
  Require(
    to.place == HostPlace || from.place == HostPlace, name, " is on another device than the image; move it there");
  const ContextIn device(context, std::max(to.place, from.place));
  (to.place == HostPlace ? Download : Upload)(device.Get(), to.data, from.data, bytes);
}

void
IntersectWith(Context & context, PreparedPixels & pixels, const uint8_t * mask, int64_t count)
{
  if (pixels.present == nullptr || mask == nullptr)
  {
    pixels.present = mask == nullptr ? pixels.present : mask;
    return;
  }
  ImageSource flags = ImageSource::Lend(mask, { count });
  flags.hasPresence = true;
  const PreparedPixels both = InputRules(flags, ImageRole::Mask, {}).Apply(context, { mask, pixels.present }, count);
  pixels.present = both.values.As<uint8_t>();
  pixels.owners.insert(pixels.owners.end(), both.owners.begin(), both.owners.end());
}

InputReader::InputReader(ImageSource source, InputRules rules, std::optional<ImageRole> role, bool fillsMissing)
  : m_Source(std::move(source))
  , m_Rules(std::move(rules))
  , m_Role(role)
  , m_FillsMissing(fillsMissing)
{}

PreparedPixels
InputReader::Read(Context & context, const Window & box, bool fills) const
{
  const ImagePart part = m_Source.read(context, box);
  const int64_t   count = box.size.Count();
  const Place     wanted = m_Rules.NeedsHost() ? HostPlace : context.GetPlace();
  Require(part.place == HostPlace || !context.OnDevice() || part.place == context.GetPlace(),
          m_Source.name,
          " is on another device than the image; move it there");
  // The rules run where the pixels lie, unless the work has left that device or they need the host. If they make the
  // pixels larger, the pixels are uploaded first.
  const bool grows = m_Rules.Bands() * m_Rules.Type().bytes > m_Source.bands * part.pixels.Type().bytes;
  const auto convert = [&] {
    const ContextIn source(context, part.place);
    const ContextIn work(context, part.place == wanted || grows ? wanted : HostPlace);
    PreparedPixels  pixels = CutOut(source.Get(), part, box, m_Source.bands);
    Context &       worker = work.Get().GetPlace() == part.place ? source.Get() : work.Get();
    pixels = m_Rules.Apply(
      worker, Moved(worker, source.Get(), std::move(pixels), count, m_Source.bands, m_Source.name), count);
    if (m_Role == ImageRole::Probability && !worker.OnDevice())
    {
      m_Rules.RequireProbabilities(pixels.values.As<float>(), count);
    }
    return Moved(context, worker, std::move(pixels), count, m_Rules.Bands(), m_Source.name);
  };
  PreparedPixels pixels{ part.pixels };
  try
  {
    pixels = convert();
  }
  catch (const Error & error)
  {
    if (context.OnDevice() || !error.IsOfTheGpu())
    {
      throw;
    }
    throw Error(
      ErrorKind::Backend,
      Message("the GPU failed, and the CPU cannot take over, because ",
              m_Source.name,
              " is on the GPU and can no longer be read; restart the process and load it again. The failure was: ",
              error.what()));
  }
  if (fills && m_FillsMissing && pixels.present != nullptr)
  {
    // The rules have copied values that are to be filled.
    const Pixels values(const_cast<void *>(pixels.values.Data()), pixels.values.Type());
    const auto [first, end] = SliceRangeOf(box);
    const Shape slices = Squeezed(m_Source.shape);
    FillEmptySlices(
      context, values, first, FillWithinSlices(context, values, pixels.present, { slices.nx, slices.ny, end - first }));
  }
  return pixels;
}

void
InputReader::FillEmptySlices(Context &                    context,
                             Pixels                       values,
                             int64_t                      first,
                             const std::vector<uint8_t> & isPresent) const
{
  const Shape   slices = Squeezed(m_Source.shape);
  const int64_t end = first + static_cast<int64_t>(isPresent.size());
  const size_t  sliceBytes = slices.Slice() * values.Type().bytes;
  m_IsKnownEmpty.resize(slices.nz);

  /** The nearest slice with something present from `z` on in a direction, and its filled values. */
  const auto search = [&](int64_t z, int64_t step) {
    PreparedPixels found{ static_cast<const uint8_t *>(nullptr) };
    for (; z >= 0 && z < slices.nz && found.values.Data() == nullptr; z += step)
    {
      if (z >= first && z < end)
      {
        found.values = { isPresent[z - first] != 0 ? (values + (z - first) * slices.Slice()).Data() : nullptr,
                         values.Type() };
      }
      else if (!m_IsKnownEmpty[z])
      {
        const PreparedPixels slice = Read(context, SlicesOf(m_Source.shape, z, z + 1), false);
        const Pixels         copy(found.Allocate(context, static_cast<int64_t>(sliceBytes)), values.Type());
        context.Copy(copy.Data(), slice.values.Data(), sliceBytes);
        context.Synchronize();
        m_IsKnownEmpty[z] = slice.present != nullptr &&
                            FillWithinSlices(context, copy, slice.present, { slices.nx, slices.ny, 1 })[0] == 0;
        found = m_IsKnownEmpty[z] ? PreparedPixels{ found.values }
                                  : PreparedPixels{ { copy.Data(), copy.Type() }, nullptr, found.owners };
      }
    }
    return std::pair(z - step, found);
  };

  for (int64_t z = first; z < end; ++z)
  {
    if (isPresent[z - first] != 0)
    {
      continue;
    }
    const auto [before, below] = search(z, -1);
    const auto [after, above] = search(z, 1);
    for (; z < end && isPresent[z - first] == 0; ++z)
    {
      const bool takesBelow =
        below.values.Data() != nullptr && (above.values.Data() == nullptr || z - before <= after - z);
      const void * from = (takesBelow ? below : above).values.Data();
      void *       to = (values + (z - first) * slices.Slice()).Data();
      from != nullptr ? context.Copy(to, from, sliceBytes) : context.Fill(to, 0, sliceBytes);
    }
  }
}
} // namespace cudaseg
