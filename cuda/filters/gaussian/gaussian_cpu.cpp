// SPDX-License-Identifier: Apache-2.0
#include "filters/gaussian/taps.h"
#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/parallel.h"

#include <atomic>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filters/gaussian/gaussian_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::gaussian::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

/** `scale` is Scaling::input, which is 1 for integers. */
template <typename D, typename V>
HWY_INLINE hn::Vec<D>
ToReal(D d, V pixels, hn::TFromD<D> scale)
{
  using T = hn::TFromV<V>;
  if constexpr (std::is_floating_point_v<T>)
  {
    return hn::Mul(pixels, hn::Set(d, scale));
  }
  else if constexpr (sizeof(hn::TFromD<D>) == 8)
  {
    return hn::PromoteTo(d, pixels);
  }
  else if constexpr (sizeof(T) == 4)
  {
    return hn::ConvertTo(d, pixels);
  }
  else
  {
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), pixels));
  }
}

/** Taps::Smooth and Taps::Derive for a vector, from the same loads. `at(k)` loads the vector k voxels along. */
template <bool TSmooth, bool TDerive, typename D, typename TAt>
HWY_INLINE void
Convolve(D d, const Taps<hn::TFromD<D>> & taps, const TAt & at, hn::Vec<D> & smooth, hn::Vec<D> & derive)
{
  smooth = hn::Mul(hn::Set(d, taps.smooth[0]), at(0));
  derive = hn::Zero(d);
  for (int k = 1; k <= taps.radius; ++k)
  {
    const auto ahead = at(k);
    const auto behind = at(-k);
    if constexpr (TSmooth)
    {
      smooth = hn::Add(smooth, hn::Mul(hn::Set(d, taps.smooth[k]), hn::Add(ahead, behind)));
    }
    if constexpr (TDerive)
    {
      derive = hn::Add(derive, hn::Mul(hn::Set(d, taps.derive[k]), hn::Sub(ahead, behind)));
    }
  }
}

/** Scaling::Length for a vector. */
template <typename D>
HWY_INLINE hn::Vec<D>
Length(D d, hn::Vec<D> x, hn::Vec<D> y, hn::Vec<D> z)
{
  using Limits = Scaling<hn::TFromD<D>>;
  const auto squares = [](hn::Vec<D> a, hn::Vec<D> b, hn::Vec<D> c)
                         HWY_ATTR { return hn::Add(hn::Add(hn::Mul(a, a), hn::Mul(b, b)), hn::Mul(c, c)); };
  const auto plain = squares(x, y, z);
  const auto isSmall = hn::Lt(plain, hn::Set(d, Limits::LeastSquares));
  const auto isLarge = hn::Gt(plain, hn::Set(d, Limits::MostSquares));
  if (hn::AllFalse(d, hn::Or(isSmall, isLarge)))
  {
    return hn::Sqrt(plain);
  }
  const auto up = hn::Set(d, Limits::Shift);
  const auto down = hn::Set(d, 1 / Limits::Shift);
  const auto by = hn::IfThenElse(isSmall, up, hn::IfThenElse(isLarge, down, hn::Set(d, 1)));
  const auto back = hn::IfThenElse(isSmall, down, hn::IfThenElse(isLarge, up, hn::Set(d, 1)));
  return hn::Mul(hn::Sqrt(squares(hn::Mul(x, by), hn::Mul(y, by), hn::Mul(z, by))), back);
}

/** Scaling::Finish for a vector. */
template <typename D>
HWY_INLINE hn::Vec<D>
Finish(D d, const Scaling<hn::TFromD<D>> & scaling, hn::Vec<D> value)
{
  using Real = hn::TFromD<D>;
  const auto largest = hn::Set(d, Scaling<Real>::Largest);
  const auto scaled = hn::Mul(value, hn::Set(d, scaling.output));
  const auto bounded = hn::Max(hn::Min(scaled, hn::Max(value, largest)), hn::Min(value, hn::Neg(largest)));
  return hn::IfThenElse(hn::IsNaN(value), hn::Set(d, std::numeric_limits<Real>::quiet_NaN()), bounded);
}

/** Filters strips of rows. The z pass fills a ring of rows, which the y and x passes use while it is in the cache. If
 * Real is wider than the output, only the wide voxels are written. */
template <typename T, typename Real, bool TGradient>
class StripFilter
{
public:
  using Output = GaussianReal<T>;
  using D = hn::ScalableTag<Real>;
  using Vector = hn::Vec<D>;

  static int64_t
  Padded(int64_t count)
  {
    return DivideUp(count, 64) * 64;
  }

  StripFilter(const Problem & problem, const Weights<Real> & weights)
    : m_Input(problem.input.As<T>())
    , m_Output(problem.output.As<Output>())
    , m_Scaling(weights.GetScaling())
    , m_Shape(problem.shape)
    , m_FirstZ(problem.FirstZ())
    , m_X(weights.Axis(0, weights.Values().data()))
    , m_Y(weights.Axis(1, weights.Values().data()))
    , m_Z(weights.Axis(2, weights.Values().data()))
    , m_RingRows(std::min<int64_t>(2 * m_Y.radius + 1, m_Shape.ny))
    , m_Pitch(Padded(m_Shape.nx) + 16) // The extra keeps rows of 2^n voxels out of one cache set.
    , m_LinePitch(m_Pitch + 2 * Padded(m_X.radius))
    , m_Scratch(HostPlace, (2 * m_RingRows * m_Pitch + 3 * m_LinePitch) * sizeof(Real))
    , m_Slices(2 * m_Z.radius + 1)
    , m_Rows(2 * m_Y.radius + 1)
  {
    std::fill_n(Ring(0) + 2 * m_RingRows * m_Pitch, 3 * m_LinePitch, Real{});
    for (int k = 1; k <= m_X.radius; ++k)
    {
      for (const int64_t x : { int64_t{ -k }, m_Shape.nx - 1 + k })
      {
        m_Margins.emplace_back(x, SourceIndex(x, m_Shape.nx, m_X.border));
      }
    }
  }

  void
  Run(int64_t z, int64_t firstY, int64_t endY)
  {
    for (int k = -m_Z.radius; k <= m_Z.radius; ++k)
    {
      m_Slices[k + m_Z.radius] = m_Input + SourceIndex(z + k, m_Shape.nz, m_Z.border) * m_Shape.Slice();
    }
    int64_t ready = std::max<int64_t>(0, firstY - m_Y.radius);
    for (int64_t y = firstY; y < endY; ++y)
    {
      for (; ready <= y + m_Y.radius && ready < m_Shape.ny; ++ready)
      {
        FilterZ(ready);
      }
      FilterY(y);
      Output * output = m_Output + IndexOf(m_Shape, { 0, y, z - m_FirstZ });
      if constexpr (std::is_same_v<Real, Output>)
      {
        FilterX(output);
      }
      else
      {
        m_Precise.resize(m_Shape.nx);
        FilterX(m_Precise.data());
        const T * input = m_Input + IndexOf(m_Shape, { 0, y, z });
        for (int64_t x = 0; x < m_Shape.nx; ++x)
        {
          output[x] = IsWide(input[x]) ? static_cast<Output>(m_Precise[x]) : output[x];
        }
      }
    }
  }

private:
  /** A row smoothed along z, followed by the same row derived along z. */
  Real *
  Ring(int64_t y) const
  {
    return static_cast<Real *>(m_Scratch.Data()) + 2 * (y % m_RingRows) * m_Pitch;
  }

  /** The rows after the y pass, with margins: smoothed, derived along y, and derived along z. */
  Real *
  Line(int number) const
  {
    return Ring(0) + 2 * m_RingRows * m_Pitch + number * m_LinePitch + Padded(m_X.radius);
  }

  void
  FilterZ(int64_t y) const
  {
    const D                d;
    const hn::Rebind<T, D> dt;
    const auto             lanes = static_cast<int64_t>(hn::Lanes(d));
    const Taps<Real>       taps = m_Z;
    const T * const *      slices = m_Slices.data() + taps.radius;
    const int64_t          nx = m_Shape.nx;
    const Real             scale = m_Scaling.input;
    Real *                 smoothRow = Ring(y);
    Real *                 derivedRow = smoothRow + m_Pitch;
    const auto             filter = [&](int64_t x, const auto & load) HWY_ATTR {
      Vector smooth;
      Vector derived;
      Convolve<true, TGradient>(
        d, taps, [&](int k) HWY_ATTR { return ToReal(d, load(slices[k] + y * nx + x), scale); }, smooth, derived);
      hn::Store(smooth, d, smoothRow + x);
      if constexpr (TGradient)
      {
        hn::Store(derived, d, derivedRow + x);
      }
    };
    int64_t x = 0;
    for (; x + lanes <= nx; x += lanes)
    {
      filter(x, [&](const T * at) HWY_ATTR { return hn::LoadU(dt, at); });
    }
    if (x < nx)
    {
      filter(x, [&](const T * at) HWY_ATTR { return hn::LoadN(dt, at, static_cast<size_t>(nx - x)); });
    }
  }

  void
  FilterY(int64_t y)
  {
    const D          d;
    const Taps<Real> taps = m_Y;
    const Real **    rows = m_Rows.data() + taps.radius;
    for (int k = -taps.radius; k <= taps.radius; ++k)
    {
      rows[k] = Ring(SourceIndex(y + k, m_Shape.ny, taps.border));
    }
    const int64_t nx = m_Shape.nx;
    const int64_t pitch = m_Pitch;
    Real * const  lines[3] = { Line(0), Line(1), Line(2) };
    for (int64_t x = 0; x < nx; x += static_cast<int64_t>(hn::Lanes(d)))
    {
      Vector smooth;
      Vector derived;
      Convolve<true, TGradient>(d, taps, [&](int k) HWY_ATTR { return hn::Load(d, rows[k] + x); }, smooth, derived);
      hn::Store(smooth, d, lines[0] + x);
      if constexpr (TGradient)
      {
        hn::Store(derived, d, lines[1] + x);
        Convolve<true, false>(
          d, taps, [&](int k) HWY_ATTR { return hn::Load(d, rows[k] + pitch + x); }, smooth, derived);
        hn::Store(smooth, d, lines[2] + x);
      }
    }
    for (int number = 0; number < (TGradient ? 3 : 1); ++number)
    {
      for (const auto & [beyond, source] : m_Margins)
      {
        lines[number][beyond] = lines[number][source];
      }
    }
  }

  void
  FilterX(Real * output) const
  {
    const D             d;
    const auto          lanes = static_cast<int64_t>(hn::Lanes(d));
    const Taps<Real>    taps = m_X;
    const Scaling<Real> scaling = m_Scaling;
    const int64_t       nx = m_Shape.nx;
    const Real * const  lines[3] = { Line(0), Line(1), Line(2) };
    for (int64_t x = 0; x < nx; x += lanes)
    {
      const auto along = [&](int number) HWY_ATTR {
        return [line = lines[number] + x, d](int k) HWY_ATTR { return hn::LoadU(d, line + k); };
      };
      Vector result;
      Vector unused;
      if constexpr (TGradient)
      {
        Vector dx;
        Vector dy;
        Vector dz;
        Convolve<false, true>(d, taps, along(0), unused, dx);
        Convolve<true, false>(d, taps, along(1), dy, unused);
        Convolve<true, false>(d, taps, along(2), dz, unused);
        result = Length(d, dx, dy, dz);
      }
      else
      {
        Convolve<true, false>(d, taps, along(0), result, unused);
      }
      result = Finish(d, scaling, result);
      if (x + lanes <= nx)
      {
        hn::StoreU(result, d, output + x);
      }
      else
      {
        hn::StoreN(result, d, output + x, static_cast<size_t>(nx - x));
      }
    }
  }

  const T *                 m_Input;
  Output *                  m_Output;
  Scaling<Real>             m_Scaling;
  Shape                     m_Shape;
  int64_t                   m_FirstZ;
  Taps<Real>                m_X, m_Y, m_Z;
  int64_t                   m_RingRows;
  int64_t                   m_Pitch;
  int64_t                   m_LinePitch;
  Block                     m_Scratch;
  std::vector<const T *>    m_Slices;
  std::vector<const Real *> m_Rows;
  std::vector<Real>         m_Precise; ///< A row of results, before they are narrowed.

  /** Each position beyond the ends of a line, and the position whose value stands there. */
  std::vector<std::pair<int64_t, int64_t>> m_Margins;
};

template <typename T, typename Real, bool TGradient>
void
FilterAll(Context & context, const Problem & problem)
{
  const Shape &       shape = problem.shape;
  const Weights<Real> weights(problem);
  // Strips repeat the z pass in their margins, so they are many radii high. A task takes one through several slices,
  // which then share their input in the cache.
  const int64_t radius = weights.Axis(1, weights.Values().data()).radius;
  const int64_t strips = DivideUp(shape.ny, std::max<int64_t>(128, 16 * radius));
  const int64_t height = DivideUp(shape.ny, strips);
  const int64_t slices = problem.EndZ() - problem.FirstZ();
  const int64_t depth = std::min(DivideUp(1 << 18, height * shape.nx), DivideUp(slices, context.Threads()));
  ParallelFor(context, strips * DivideUp(slices, depth), [&](int64_t task, int) HWY_ATTR {
    StripFilter<T, Real, TGradient> filter(problem, weights);
    const int64_t                   y = task % strips * height;
    for (int64_t z = problem.FirstZ() + task / strips * depth, end = std::min(problem.EndZ(), z + depth); z < end; ++z)
    {
      filter.Run(z, y, std::min(shape.ny, y + height));
    }
  });
}

template <typename T>
bool
HasWideValues(Context & context, const T * input, int64_t count)
{
  std::atomic<bool> found{ false };
  ParallelRanges(context, count, BytesPerTask, [&](int64_t begin, int64_t end) HWY_ATTR {
    T least = 0;
    T greatest = 0;
    for (int64_t i = begin; i < end; ++i)
    {
      least = std::min(least, input[i]);
      greatest = std::max(greatest, input[i]);
    }
    if (IsWide(least) || IsWide(greatest))
    {
      found = true;
    }
  });
  return found;
}

void
Filter(Context & context, const Problem & problem)
{
  problem.input.Visit(PixelTypes{}, [&](const auto * input) {
    using T = Pointee<decltype(input)>;
    using Real = GaussianReal<T>;
    (problem.gradient ? FilterAll<T, Real, true> : FilterAll<T, Real, false>)(context, problem);
    if constexpr (MayBeWide<T>)
    {
      if (HasWideValues(context, input, problem.shape.Count()))
      {
        (problem.gradient ? FilterAll<T, double, true> : FilterAll<T, double, false>)(context, problem);
      }
    }
  });
}
} // namespace cudaseg::gaussian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudaseg::gaussian
{
HWY_EXPORT(Filter);

void
Run(Cpu cpu, const Problem & problem)
{
  HWY_DYNAMIC_DISPATCH(Filter)(cpu.context, problem);
}
} // namespace cudaseg::gaussian
#endif
