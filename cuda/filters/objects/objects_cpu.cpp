// SPDX-License-Identifier: Apache-2.0
#include "filters/objects/sequence.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/objects/objects_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::objects::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

/** The changes among the 32 pixels from `first` on, of `count` in the image. They may reach into the next row. */
template <typename T>
HWY_INLINE uint32_t
ChangesOfWord(const T * pixels, int64_t first, int64_t count)
{
  const hn::CappedTag<T, 32> d;
  uint32_t                   changes = 0;
  if (first == 0 || first + 32 > count)
  {
    for (int64_t i = std::max<int64_t>(first, 1); i < std::min(first + 32, count); ++i)
    {
      changes |= uint32_t{ pixels[i] != pixels[i - 1] } << (i - first);
    }
    return changes;
  }
  for (size_t i = 0; i < 32; i += hn::Lanes(d))
  {
    const T * at = pixels + first + i;
    uint64_t  bits = 0;
    hn::StoreMaskBits(d, hn::Ne(hn::LoadU(d, at), hn::LoadU(d, at - 1)), reinterpret_cast<uint8_t *>(&bits));
    changes |= static_cast<uint32_t>(bits) << i;
  }
  return changes;
}

template <typename T>
void
PackRows(const T * pixels, const Shape shape, int64_t begin, int64_t end, uint32_t * words)
{
  for (int64_t row = begin; row < end; ++row)
  {
    for (int64_t x = 0; x < shape.nx; x += 32)
    {
      *words++ = ChangesOfWord(pixels, row * shape.nx + x, shape.Count()) & packing::BitsInRow(x / 32, shape.nx);
    }
  }
}

void
PackAllChanges(Context & context, ConstPixels input, const Shape & shape, const BitImage & changes)
{
  ParallelRanges(context, shape.Rows(), DivideUp(1 << 18, shape.nx), [&](int64_t begin, int64_t end) {
    packing::VisitWidth(input.Type(), [&](auto zero) {
      const auto * pixels = static_cast<const decltype(zero) *>(input.Data());
      PackRows(pixels, shape, begin, end, changes.words + begin * changes.grid.nx);
    });
  });
}
} // namespace cudaseg::objects::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::objects
{
HWY_EXPORT(PackAllChanges);

void
PackChanges(Cpu cpu, ConstPixels input, const Shape & shape, const BitImage & changes)
{
  HWY_DYNAMIC_DISPATCH(PackAllChanges)(cpu.context, input, shape, changes);
}

uint64_t
Run(Cpu cpu, const Images & images, Connectivity connectivity)
{
  return RunPhases(cpu, images, connectivity);
}

void
Run(Cpu cpu, const Images & images, const FillHolesOptions & options)
{
  RunPhases(cpu, images, options);
}

void
Run(Cpu cpu, const Images & images, const RemoveSmallOptions & options)
{
  RunPhases(cpu, images, options);
}

void
Run(Cpu cpu, const Images & images, const ClearBorderOptions & options)
{
  RunPhases(cpu, images, options);
}
} // namespace cudaseg::objects
#endif
