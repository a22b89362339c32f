// SPDX-License-Identifier: Apache-2.0
#include "filters/packing/packing.h"
#include "cudaseg/runtime/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/packing/packing_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::packing::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::CappedTag<T, 32>;

template <typename D>
HWY_INLINE hn::Mask<D>
Test(D d, const Equals & test, hn::Vec<D> pixels)
{
  using T = hn::TFromD<D>;
  return hn::Eq(hn::And(pixels, hn::Set(d, static_cast<T>(test.mask))), hn::Set(d, static_cast<T>(test.bits)));
}

template <typename T>
void
PackRows(const T * input, int64_t nx, int64_t rows, const Equals test, bool wanted, uint32_t * words)
{
  const Tag<T>   d;
  const auto     lanes = static_cast<int64_t>(hn::Lanes(d));
  const uint32_t flip = wanted ? 0 : ~0U;
  const T *      end = input + rows * nx;
  const auto     bitsOf = [&](hn::Vec<Tag<T>> pixels) HWY_ATTR {
    uint64_t bits = 0;
    hn::StoreMaskBits(d, Test(d, test, pixels), reinterpret_cast<uint8_t *>(&bits));
    return static_cast<uint32_t>(bits);
  };
  for (; input != end; input += nx)
  {
    for (int64_t x = 0; x < nx; x += 32)
    {
      uint32_t bits = 0;
      if (end - input - x >= 32) // Reading on into the next row is faster than a partial load.
      {
        for (int64_t i = 0; i < 32; i += lanes)
        {
          bits |= bitsOf(hn::LoadU(d, input + x + i)) << i;
        }
      }
      else
      {
        for (int64_t i = 0; x + i < nx; i += lanes)
        {
          bits |= bitsOf(hn::LoadN(d, input + x + i, static_cast<size_t>(nx - x - i))) << i;
        }
      }
      *words++ = (bits ^ flip) & BitsInRow(x / 32, nx);
    }
  }
}

void
PackAll(Context & context, ConstPixels input, const Shape & shape, const Equals & test, bool wanted, uint32_t * words)
{
  ParallelRanges(context, shape.Rows(), DivideUp(1 << 18, shape.nx), [&](int64_t begin, int64_t end) {
    VisitWidth(input.Type(), [&](auto zero) {
      const auto * pixels = static_cast<const decltype(zero) *>(input.Data());
      PackRows(pixels + begin * shape.nx, shape.nx, end - begin, test, wanted, words + begin * DivideUp(shape.nx, 32));
    });
  });
}

template <typename T>
void
RepaintRow(const T * input, T * output, int64_t nx, const uint32_t * words, const Repainting how)
{
  const Tag<T>   d;
  const auto     lanes = static_cast<int64_t>(hn::Lanes(d));
  const uint32_t flip = how.foregroundBit ? 0 : ~0U;
  const auto     repaint = [&](int64_t x, hn::Vec<Tag<T>> pixels) HWY_ATTR {
    const uint64_t bits = (words[x >> 5] ^ flip) >> (x & 31);
    return hn::IfThenElse(
      hn::LoadMaskBits(d, reinterpret_cast<const uint8_t *>(&bits)),
      hn::Set(d, static_cast<T>(how.foreground)),
      hn::IfThenElse(Test(d, how.isForeground, pixels), hn::Set(d, static_cast<T>(how.background)), pixels));
  };
  int64_t x = 0;
  for (; x + lanes <= nx; x += lanes)
  {
    hn::StoreU(repaint(x, hn::LoadU(d, input + x)), d, output + x);
  }
  if (const auto rest = static_cast<size_t>(nx - x); rest > 0)
  {
    hn::StoreN(repaint(x, hn::LoadN(d, input + x, rest)), d, output + x, rest);
  }
}

void
RepaintAll(Context &          context,
           ConstPixels        input,
           void *             output,
           const Shape &      shape,
           const BitImage &   image,
           const Repainting & how)
{
  ParallelRanges(context, shape.Rows(), DivideUp(1 << 19, shape.nx), [&](int64_t begin, int64_t end) {
    VisitWidth(input.Type(), [&](auto zero) {
      using T = decltype(zero);
      for (int64_t row = begin; row < end; ++row)
      {
        RepaintRow(static_cast<const T *>(input.Data()) + row * shape.nx,
                   static_cast<T *>(output) + row * shape.nx,
                   shape.nx,
                   image.words + IndexOf(image.grid, { 0, row % shape.ny, row / shape.ny }),
                   how);
      }
    });
  });
}
} // namespace cudaseg::packing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::packing
{
HWY_EXPORT(PackAll);
HWY_EXPORT(RepaintAll);

void
Pack(Cpu cpu, ConstPixels input, const Shape & shape, const Equals & test, bool wanted, const BitImage & image)
{
  HWY_DYNAMIC_DISPATCH(PackAll)(cpu.context, input, shape, test, wanted, image.words);
}

void
Repaint(Cpu cpu, ConstPixels input, void * output, const Shape & shape, const BitImage & image, const Repainting & how)
{
  HWY_DYNAMIC_DISPATCH(RepaintAll)(cpu.context, input, output, shape, image, how);
}
} // namespace cudaseg::packing
#endif
