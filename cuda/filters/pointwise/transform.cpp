// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/pointwise/transform.h"

#include "cudaseg/runtime/parallel.h"

#include <vector>

namespace cudaseg::pointwise
{
namespace
{
/** Pixels in a call of the loop: few enough that a constant's array stays in the first cache. */
constexpr int64_t Stretch = 32 * Batch;
constexpr int64_t PixelsPerTask = 128 * Stretch;

/** An input as an array for any stretch of pixels. */
class Source
{
public:
  /** `whole` of the `count` pixels are in whole batches. */
  Source(const AnyOperand & operand, int64_t whole, int64_t count)
    : m_Pixels(static_cast<const char *>(operand.pixels.Data()))
    , m_Bytes(operand.pixels.Type().bytes)
    , m_Whole(whole)
    , m_Spare(m_Pixels == nullptr ? std::clamp(whole, Batch, Stretch) : (whole < count ? Batch : 0))
  {
    // The last batch is filled with the last pixel, so that the functor sees only values that are in the image.
    for (int64_t i = 0; i < static_cast<int64_t>(m_Spare.size()); ++i)
    {
      const void * value = &operand.constant;
      if (m_Pixels != nullptr)
      {
        value = m_Pixels + std::min(whole + i, count - 1) * m_Bytes;
      }
      std::memcpy(reinterpret_cast<char *>(m_Spare.data()) + i * m_Bytes, value, m_Bytes);
    }
  }

  const void *
  At(int64_t first) const
  {
    if (m_Pixels == nullptr || first == m_Whole)
    {
      return m_Spare.data();
    }
    return m_Pixels + first * m_Bytes;
  }

private:
  const char *          m_Pixels;
  int64_t               m_Bytes;
  int64_t               m_Whole;
  std::vector<uint64_t> m_Spare;
};
} // namespace

void
RunLoop(Context &                         context,
        LoopFunction                      loop,
        const void *                      functor,
        int64_t                           count,
        Pixels                            output,
        std::initializer_list<AnyOperand> inputs)
{
  const int64_t       whole = count / Batch * Batch;
  const int64_t       outputBytes = output.Type().bytes;
  std::vector<Source> sources;
  for (const AnyOperand & input : inputs)
  {
    sources.emplace_back(input, whole, count);
  }
  const auto run = [&](int64_t begin, int64_t end, char * to) {
    std::vector<const void *> from(sources.size());
    for (int64_t first = begin; first < end; first += Stretch)
    {
      std::transform(sources.begin(), sources.end(), from.begin(), [&](const Source & s) { return s.At(first); });
      loop(functor, std::min(Stretch, end - first) / Batch, to + (first - begin) * outputBytes, from.data());
    }
  };

  char * const pixels = static_cast<char *>(output.Data());
  ParallelRanges(
    context, whole, PixelsPerTask, [&](int64_t begin, int64_t end) { run(begin, end, pixels + begin * outputBytes); });
  if (whole < count)
  {
    alignas(double) char last[Batch * sizeof(double)];
    run(whole, whole + Batch, last);
    std::memcpy(pixels + whole * outputBytes, last, (count - whole) * outputBytes);
  }
}
} // namespace cudaseg::pointwise
