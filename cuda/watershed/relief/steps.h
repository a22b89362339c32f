// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "filters/distance/sequence.h"
#include "primitives/components.h"
#include "primitives/order_key.h"
#include "watershed/relief/operations.h"

/** Implements ReliefOperations for either back end. */
namespace cudaseg::watershed
{
/** The voxels that one item of a reduction takes. */
template <typename TExecutor>
inline constexpr int64_t ReductionSpan = std::is_same_v<TExecutor, Gpu> ? 32 : 1024;

template <typename TExecutor, typename T>
void
InvertValues(TExecutor executor, const T * values, T * inverted, int64_t count)
{
  ForEach(executor, "relief: invert", count, [=] CUDASEG_LAMBDA(int64_t i) {
    // For integers, -1 minus the value wraps round without overflow.
    inverted[i] =
      std::is_integral_v<T> ? static_cast<T>(static_cast<T>(-1) - values[i]) : static_cast<T>(0 - values[i]);
  });
}

template <typename TExecutor, typename T>
void
SubtractValues(TExecutor executor, T * values, const T * others, int64_t count)
{
  ForEach(executor, "relief: subtract", count, [=] CUDASEG_LAMBDA(int64_t i) { values[i] -= others[i]; });
}

template <typename TExecutor, typename T>
void
MarkNonZero(TExecutor executor, const T * values, const uint8_t * present, int64_t count, uint8_t * mask)
{
  ForEach(executor, "relief: mark what is set", count, [=] CUDASEG_LAMBDA(int64_t i) {
    mask[i] = static_cast<uint8_t>((values[i] != 0) & (present == nullptr || present[i] != 0));
  });
}

template <typename TExecutor, typename T>
void
CountPairs(TExecutor executor, const T * values, const uint8_t * mask, const Shape & shape, MaskCounts * counts)
{
  constexpr int64_t span = ReductionSpan<TExecutor>;
  const int64_t     nx = shape.nx;
  const int64_t     spans = DivideUp(nx, span);
  ForEach(executor, "relief: count pairs", shape.Rows() * spans, [=] CUDASEG_LAMBDA(int64_t item) {
    const int64_t x = item % spans * span;
    const int64_t begin = item / spans * nx + x;
    const int64_t end = begin + (x + span < nx ? span : nx - x);
    uint32_t      unset = x == 0 ? 1 - mask[begin] : 0;
    uint32_t      pairs = 0;
    uint32_t      differing = 0;
    for (int64_t i = x == 0 ? begin + 1 : begin; i < end; ++i)
    {
      const uint32_t isPair = mask[i] & mask[i - 1];
      unset += 1 - mask[i];
      pairs += isPair;
      differing += isPair & (values[i] != values[i - 1] ? 1 : 0);
    }
    if (unset != 0 && Atomic<TExecutor>::Load(&counts->unset) == 0)
    {
      Atomic<TExecutor>::Store(&counts->unset, uint64_t{ 1 });
    }
    if (pairs != 0)
    {
      Atomic<TExecutor>::Add(&counts->pairs, uint64_t{ pairs });
    }
    if (differing != 0)
    {
      Atomic<TExecutor>::Add(&counts->differing, uint64_t{ differing });
    }
  });
}

template <typename TExecutor>
void
SettleMask(TExecutor executor, uint8_t * mask, const uint8_t * present, int64_t count, uint8_t flip, uint8_t missing)
{
  ForEach(executor, "relief: finish the mask", count, [=] CUDASEG_LAMBDA(int64_t i) {
    mask[i] = present == nullptr || present[i] != 0 ? mask[i] ^ flip : missing;
  });
}

template <typename TExecutor>
void
KeepObjects(TExecutor executor, uint8_t * mask, int64_t count)
{
  ForEach(executor, "relief: clear what is missing", count, [=] CUDASEG_LAMBDA(int64_t i) {
    mask[i] = mask[i] == Object ? Object : Background;
  });
}

/** The voxels of a mask that are Background, or with `hasMissing` all that are no object, as bits. */
struct BackgroundBits
{
  template <typename TExecutor>
  BackgroundBits(TExecutor executor, const uint8_t * mask, const Shape & shape, bool hasMissing)
    : words(executor.context, BitImage::GridFor(shape).Count())
    , image{ words.Data(), BitImage::GridFor(shape) }
  {
    packing::Pack(executor,
                  mask,
                  shape,
                  { hasMissing ? double{ Object } : double{ Background }, ElementType::Of<uint8_t>(), "value" },
                  !hasMissing,
                  image);
  }

  Buffer<uint32_t> words;
  BitImage         image;
};

template <typename TExecutor>
BackgroundParts
DescribeBackground(TExecutor executor, const uint8_t * mask, const Shape shape, bool isFirst, bool isLast)
{
  Context &                  context = executor.context;
  const BackgroundBits       bits(executor, mask, shape, /* hasMissing */ true);
  const Components<uint32_t> components = FindComponents<uint32_t>(executor, bits.image, /* fullyConnected */ false);
  const RunLabels<uint32_t>  runs = components.labels;
  const int64_t              slice = shape.Slice();
  Buffer<uint32_t>           results(context, 2 * slice + static_cast<int64_t>(components.count) + 1);
  results.Zero();
  uint32_t * faces = results.Data();
  uint32_t * isOutside = faces + 2 * slice;
  ForEach(executor, "relief: describe the background", shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    if (mask[i] == Object)
    {
      return;
    }
    const Voxel at = VoxelAt(shape, i);
    const bool  isBottom = at.z == 0;
    const bool  isTop = at.z + 1 == shape.nz;
    if (at.x == 0 || at.x + 1 == shape.nx || (isBottom && isFirst) || (isTop && isLast) ||
        (shape.ny > 1 && (at.y == 0 || at.y + 1 == shape.ny)))
    {
      Atomic<TExecutor>::Store(isOutside + runs.At(at), 1U);
    }
    if (isBottom)
    {
      faces[i] = runs.At(at);
    }
    if (isTop)
    {
      faces[slice + at.y * shape.nx + at.x] = runs.At(at);
    }
  });
  BackgroundParts parts{ std::vector<uint32_t>(components.count + 1), std::vector<uint32_t>(2 * slice) };
  context.CopyOut(parts.faces.data(), faces, parts.faces.size() * sizeof(uint32_t));
  context.CopyOut(parts.isOutside.data(), isOutside, parts.isOutside.size() * sizeof(uint32_t));
  return parts;
}

template <typename TExecutor>
void
FillEnclosed(TExecutor executor, uint8_t * mask, const Shape shape, const uint32_t * isOutside)
{
  const BackgroundBits       bits(executor, mask, shape, /* hasMissing */ true);
  const Components<uint32_t> components = FindComponents<uint32_t>(executor, bits.image, /* fullyConnected */ false);
  const RunLabels<uint32_t>  runs = components.labels;
  ForEach(executor, "relief: fill holes", shape.Count(), [=] CUDASEG_LAMBDA(int64_t i) {
    if (mask[i] != Object)
    {
      mask[i] = isOutside[runs.At(VoxelAt(shape, i))] != 0 ? Background : (mask[i] == Missing ? Missing : Object);
    }
  });
}

/** Writes the words of the contour that start at word `first` of the background. */
template <typename TExecutor>
void
MarkContour(TExecutor executor, const BitImage background, int64_t nx, int64_t first, const BitImage contour)
{
  ForEach(executor, "relief: contour", contour.grid.Count(), [=] CUDASEG_LAMBDA(int64_t word) {
    contour.words[word] = distance::ContourWord(background, nx, first + word);
  });
}

template <typename TExecutor>
void
FindLowest(TExecutor executor, const float * relief, const uint8_t * mask, int64_t count, uint64_t * lowest)
{
  constexpr int64_t span = ReductionSpan<TExecutor>;
  ForEach(executor, "relief: greatest distance", DivideUp(count, span), [=] CUDASEG_LAMBDA(int64_t item) {
    float least = 0;
    for (int64_t i = item * span; i < (item + 1) * span && i < count; ++i)
    {
      least = mask[i] != 0 && relief[i] < least ? relief[i] : least;
    }
    Atomic<TExecutor>::Min(lowest, OrderKey(least));
  });
}

template <typename TExecutor>
class ReliefOperationsOn final : public ReliefOperations
{
public:
  explicit ReliefOperationsOn(TExecutor executor)
    : m_Executor(executor)
    , m_Context(executor.context)
  {}

  void
  Invert(ConstPixels values, void * inverted, int64_t count) override
  {
    values.Visit(PixelTypes{}, [&](const auto * typed) {
      InvertValues(m_Executor, typed, static_cast<Pointee<decltype(typed)> *>(inverted), count);
    });
  }

  void
  Subtract(Pixels values, const void * others, int64_t count) override
  {
    values.Visit(TypeList<float, double>{}, [&](auto * typed) {
      SubtractValues(m_Executor, typed, static_cast<const Pointee<decltype(typed)> *>(others), count);
    });
  }

  void
  MarkSet(ConstPixels values, const uint8_t * present, const Shape & shape, uint8_t * mask, MaskCounts & counts)
    override
  {
    const Buffer<MaskCounts> sums(m_Context, std::vector{ counts });
    values.Visit(PixelTypes{}, [&](const auto * typed) {
      MarkNonZero(m_Executor, typed, present, shape.Count(), mask);
      CountPairs(m_Executor, typed, mask, shape, sums.Data());
    });
    counts = m_Context.Read(sums.Data());
  }

  void
  FinishMask(uint8_t * mask, const uint8_t * present, int64_t count, bool inverts, MaskValue missing) override
  {
    SettleMask(m_Executor, mask, present, count, inverts ? 1 : 0, missing);
  }

  BackgroundParts
  FindBackground(const uint8_t * mask, const Shape & shape, std::array<bool, 2> isAtEnd) override
  {
    return DescribeBackground(m_Executor, mask, shape, isAtEnd[0], isAtEnd[1]);
  }

  void
  FillBackground(uint8_t * mask, const Shape & shape, const std::vector<uint32_t> & isOutside) override
  {
    FillEnclosed(m_Executor, mask, shape, Buffer<uint32_t>(m_Context, isOutside).Data());
  }

  void
  ClearMissing(uint8_t * mask, int64_t count) override
  {
    KeepObjects(m_Executor, mask, count);
  }

  void
  MeasureWithinSlices(const uint8_t * mask,
                      const Shape &   shape,
                      int64_t         first,
                      int64_t         end,
                      const Vector3 & spacing,
                      float *         squares) override
  {
    const Shape            own{ shape.nx, shape.ny, end - first };
    const BackgroundBits   background(m_Executor, mask, shape, /* hasMissing */ false);
    const Buffer<uint32_t> words(m_Context, BitImage::GridFor(own).Count());
    const BitImage         contour{ words.Data(), BitImage::GridFor(own) };
    MarkContour(m_Executor, background.image, shape.nx, first * contour.grid.Slice(), contour);

    const Buffer<float> xSquares(m_Context, distance::Squares(shape.nx, spacing[0]));
    const Buffer<float> ySquares(m_Context, distance::Squares(shape.ny, spacing[1]));
    const Buffer<float> spare(m_Context, m_Context.OnDevice() ? own.Count() : 0);
    float *             alongRows = m_Context.OnDevice() ? spare.Data() : squares;
    distance::AlongRows(m_Executor, contour, own, Middle(xSquares), alongRows);
    distance::AcrossRows(m_Executor,
                         alongRows,
                         squares,
                         own.nx,
                         { own.ny, 1, own.nz, own.ny, Middle(ySquares), /* isLast */ false },
                         { contour, false, false, false });
  }

  void
  MeasureAcrossSlices(float * squares, int64_t columns, int64_t slices, double spacing) override
  {
    // Objects and background are both negated, so any bits will do to tell them apart.
    const Shape      grid = BitImage::GridFor({ columns, slices, 1 });
    Buffer<uint32_t> words(m_Context, grid.Count());
    words.Zero();
    const Buffer<float> table(m_Context, distance::Squares(slices, spacing));
    const Buffer<float> copy(m_Context, m_Context.OnDevice() ? columns * slices : 0);
    if (m_Context.OnDevice())
    {
      m_Context.Copy(copy.Data(), squares, copy.Bytes());
    }
    distance::AcrossRows(m_Executor,
                         m_Context.OnDevice() ? copy.Data() : squares,
                         squares,
                         columns,
                         { slices, 1, 1, slices, Middle(table), /* isLast */ true },
                         { { words.Data(), grid }, /* squared */ false, true, true });
  }

  double
  GreatestDistance(const float * relief, const uint8_t * mask, int64_t count) override
  {
    const Buffer<uint64_t> lowest(m_Context, std::vector{ OrderKey(0) });
    FindLowest(m_Executor, relief, mask, count, lowest.Data());
    return -ValueOfKey(m_Context.Read(lowest.Data()));
  }

private:
  static const float *
  Middle(const Buffer<float> & squares)
  {
    return squares.Data() + squares.Count() / 2;
  }

  TExecutor m_Executor;
  Context & m_Context;
};
} // namespace cudaseg::watershed
