// SPDX-License-Identifier: Apache-2.0

#include "image/rules.h"

namespace cudaseg::app
{
namespace
{
/** It has one thread and reports no progress, so it has no state, and every decoding thread may use it. */
Context &
PlainContext()
{
  static Context context({ Backend::Cpu, 1 });
  return context;
}

/** An image on memory that the rules have allocated, or else on that of the stored slab. */
Image
ImageOn(const void * data, const PreparedPixels & pixels, const Image & stored, SampleType type)
{
  Image image = MakeHeader(stored.geometry, type);
  image.samples = stored.samples;
  for (const auto & owner : pixels.owners)
  {
    image.samples = owner.get() == data ? std::const_pointer_cast<void>(owner) : image.samples;
  }
  return image;
}
} // namespace

ElementType
ElementTypeOf(SampleType type)
{
  return VisitType(type, [](auto zero) { return ElementType::Of<decltype(zero)>(); });
}

SampleType
SampleTypeOf(ElementType type)
{
  auto found = SampleType::Int8;
  while (!(ElementTypeOf(found) == type))
  {
    found = static_cast<SampleType>(static_cast<int>(found) + 1);
  }
  return found;
}

ImageSource
SourceFor(const Image & header, const std::string & name)
{
  const Geometry & geometry = header.geometry;
  ImageSource      source;
  static_cast<BandLayout &>(source) = header;
  source.name = name;
  source.shape = geometry.GetShape();
  source.type = ElementTypeOf(header.type);
  source.placement = geometry;
  source.micrometresPerUnit = geometry.geoReference ? 0 : 1000 * (geometry.unit ? geometry.unit->millimetres : 1);
  source.canReadAtWill = false;
  return source;
}

Piece
ApplyRules(const InputRules & rules, std::size_t first, const Image & stored)
{
  const PreparedPixels pixels = rules.Apply(
    PlainContext(), { { stored.samples.get(), ElementTypeOf(stored.type) } }, stored.geometry.GetShape().Count());
  Piece piece{
    first, stored.Depth(), ImageOn(pixels.values.Data(), pixels, stored, SampleTypeOf(rules.Type())), std::nullopt
  };
  piece.values.bands = rules.Bands();
  if (pixels.present != nullptr)
  {
    piece.present = ImageOn(pixels.present, pixels, stored, SampleType::UInt8);
  }
  return piece;
}

std::vector<Piece>
MissingVoxelFiller::Fill(const Piece & piece)
{
  const auto & [first, depth, slab, present, isGap] = piece;
  if (first == 0)
  {
    m_Settled = 0;
  }
  const auto         isUsable = present ? FillWithinSlices(PlainContext(),
                                                           { slab.samples.get(), ElementTypeOf(slab.type) },
                                                           present->Data<std::uint8_t>(),
                                                           slab.geometry.GetShape())
                                        : std::vector<std::uint8_t>(depth, 1);
  std::vector<Piece> pieces;
  for (auto run = std::find(isUsable.begin(), isUsable.end(), 1); run != isUsable.end();)
  {
    const auto        end = std::find(run, isUsable.end(), 0);
    const std::size_t start = run - isUsable.begin();
    const std::size_t count = end - run;
    CloseGap(first + start, slab.Part(start, 1), pieces);
    pieces.push_back({ first + start,
                       count,
                       slab.Part(start, count),
                       present ? std::optional(present->Part(start, count)) : std::nullopt });
    m_Settled += count;
    m_LastLayer = slab.Part(start + count - 1, 1);
    run = std::find(end, isUsable.end(), 1);
  }
  if (first + depth == m_LayerCount)
  {
    CloseGap(m_LayerCount, m_Settled > 0 ? m_LastLayer : slab.Part(0, 1), pieces);
    m_LastLayer = {};
  }
  return pieces;
}

void
MissingVoxelFiller::CloseGap(std::size_t end, const Image & after, std::vector<Piece> & pieces)
{
  const auto repeat = [&](const Image & layer, std::size_t count) {
    if (count > 0)
    {
      pieces.push_back({ m_Settled, count, layer, std::nullopt, true });
      m_Settled += count;
    }
  };
  repeat(m_LastLayer, m_Settled > 0 ? (end - m_Settled + 1) / 2 : 0);
  repeat(after, end - m_Settled);
}
} // namespace cudaseg::app
