// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/gaussian/taps.h"
#include "cudaseg/runtime/buffer.h"
#include "cudaseg/runtime/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cudaseg/filters/gaussian/gaussian_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudaseg::gaussian::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

template <typename D, typename V>
HWY_INLINE hn::Vec<D>
ToReal(D d, V pixels)
{
  using T = hn::TFromV<V>;
  if constexpr (std::is_floating_point_v<T>)
  {
    return pixels;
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

/** Filters strips of rows. The z pass fills a ring of rows, which the y and x passes use while it is in the cache. */
template <typename T, bool TGradient>
class StripFilter
{
public:
  using Real = GaussianReal<T>;
  using D = hn::ScalableTag<Real>;
  using Vector = hn::Vec<D>;

  static int64_t
  Padded(int64_t count)
  {
    return DivideUp(count, 64) * 64;
  }

  StripFilter(const Problem & problem, const Weights<Real> & weights)
    : m_Input(problem.input.As<T>())
    , m_Output(problem.output.As<Real>())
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
  }

  void
  Run(int64_t z, int64_t firstY, int64_t endY)
  {
    for (int k = -m_Z.radius; k <= m_Z.radius; ++k)
    {
      m_Slices[k + m_Z.radius] = m_Input + ClampIndex(z + k, m_Shape.nz) * m_Shape.Slice();
    }
    int64_t ready = std::max<int64_t>(0, firstY - m_Y.radius);
    for (int64_t y = firstY; y < endY; ++y)
    {
      for (; ready <= y + m_Y.radius && ready < m_Shape.ny; ++ready)
      {
        FilterZ(ready);
      }
      FilterY(y);
      FilterX(m_Output + IndexOf(m_Shape, { 0, y, z - m_FirstZ }));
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
    Real *                 smoothRow = Ring(y);
    Real *                 derivedRow = smoothRow + m_Pitch;
    const auto             filter = [&](int64_t x, const auto & load) HWY_ATTR {
      Vector smooth;
      Vector derived;
      Convolve<true, TGradient>(
        d, taps, [&](int k) HWY_ATTR { return ToReal(d, load(slices[k] + y * nx + x)); }, smooth, derived);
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
      rows[k] = Ring(ClampIndex(y + k, m_Shape.ny));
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
      std::fill_n(lines[number] - m_X.radius, m_X.radius, lines[number][0]);
      std::fill_n(lines[number] + nx, m_X.radius, lines[number][nx - 1]);
    }
  }

  void
  FilterX(Real * output) const
  {
    const D            d;
    const auto         lanes = static_cast<int64_t>(hn::Lanes(d));
    const Taps<Real>   taps = m_X;
    const int64_t      nx = m_Shape.nx;
    const Real * const lines[3] = { Line(0), Line(1), Line(2) };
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
        result = hn::Sqrt(hn::Add(hn::Add(hn::Mul(dx, dx), hn::Mul(dy, dy)), hn::Mul(dz, dz)));
      }
      else
      {
        Convolve<true, false>(d, taps, along(0), result, unused);
      }
      result = hn::IfThenElse(hn::IsNaN(result), hn::Set(d, std::numeric_limits<Real>::quiet_NaN()), result);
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
  Real *                    m_Output;
  Shape                     m_Shape;
  int64_t                   m_FirstZ;
  Taps<Real>                m_X, m_Y, m_Z;
  int64_t                   m_RingRows;
  int64_t                   m_Pitch;
  int64_t                   m_LinePitch;
  Block                     m_Scratch;
  std::vector<const T *>    m_Slices;
  std::vector<const Real *> m_Rows;
};

template <typename T, bool TGradient>
void
FilterAll(Context & context, const Problem & problem)
{
  const Shape &                  shape = problem.shape;
  const Weights<GaussianReal<T>> weights(problem);
  // Strips repeat the z pass in their margins, so they are many radii high. A task takes one through several slices,
  // which then share their input in the cache.
  const int64_t radius = weights.Axis(1, weights.Values().data()).radius;
  const int64_t strips = DivideUp(shape.ny, std::max<int64_t>(128, 16 * radius));
  const int64_t height = DivideUp(shape.ny, strips);
  const int64_t slices = problem.EndZ() - problem.FirstZ();
  const int64_t depth = std::min(DivideUp(1 << 18, height * shape.nx), DivideUp(slices, context.Threads()));
  ParallelFor(context, strips * DivideUp(slices, depth), [&](int64_t task, int) HWY_ATTR {
    StripFilter<T, TGradient> filter(problem, weights);
    const int64_t             y = task % strips * height;
    for (int64_t z = problem.FirstZ() + task / strips * depth, end = std::min(problem.EndZ(), z + depth); z < end; ++z)
    {
      filter.Run(z, y, std::min(shape.ny, y + height));
    }
  });
}

void
Filter(Context & context, const Problem & problem)
{
  problem.input.Visit(PixelTypes{}, [&](const auto * input) {
    using T = Pointee<decltype(input)>;
    (problem.gradient ? FilterAll<T, true> : FilterAll<T, false>)(context, problem);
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
