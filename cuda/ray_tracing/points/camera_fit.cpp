// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/points/camera_fit.h"

#include <algorithm>
#include <cmath>

namespace cudaseg::ray_tracing
{
namespace
{
using Vector = std::array<double, 4>;
using Matrix = std::array<Vector, 4>;

/** The largest CameraFit::error that is accepted. It leaves room for the distortion of an ordinary lens. */
constexpr double MostError = 0.03;
/** An error that only rounding can have caused. */
constexpr double RoundingError = 1e-5;

double
Dot(const Vector & a, const Vector & b)
{
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

/** a + factor * b */
Vector
Plus(const Vector & a, double factor, const Vector & b)
{
  return { a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2], a[3] + factor * b[3] };
}

/** The first three coordinates. */
Vector
Direction(const Vector & row)
{
  return { row[0], row[1], row[2], 0 };
}

Vector
Unit(const Vector & vector)
{
  return Plus({}, 1 / std::sqrt(Dot(vector, vector)), vector);
}

Vector
Cross(const Vector & a, const Vector & b)
{
  return { a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0], 0 };
}

Vector
Times(const Matrix & matrix, const Vector & vector)
{
  return { Dot(matrix[0], vector), Dot(matrix[1], vector), Dot(matrix[2], vector), Dot(matrix[3], vector) };
}

/** Solves a symmetric system that has no negative eigenvalue. The ridge makes a singular one solvable. */
Vector
Solve(Matrix matrix, Vector right, double ridge)
{
  for (int i = 0; i < 4; ++i)
  {
    matrix[i][i] += ridge;
  }
  for (int pivot = 0; pivot < 4; ++pivot)
  {
    for (int row = 0; row < 4; ++row)
    {
      const double factor = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
      for (int column = 0; column < 4; ++column)
      {
        matrix[row][column] -= factor * matrix[pivot][column];
      }
      right[row] -= factor * right[pivot];
    }
  }
  return { right[0] / matrix[0][0], right[1] / matrix[1][1], right[2] / matrix[2][2], right[3] / matrix[3][3] };
}

double
Quantile(std::vector<double> & values, double share)
{
  const auto nth = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

/** Finds rows a, b and c such that a . p = u (c . p) and b . p = v (c . p) by least squares, for points p with pixels
 * (u, v). Then c . p is a multiple of the depth. Both points and pixels are scaled to a size of about 1. */
class Fitter
{
public:
  /** Unless the camera `isAtOrigin`, the points are centred and get 1 as their fourth coordinate. */
  Fitter(const std::vector<PointProbe> & probes, bool isAtOrigin)
    : m_Probes(probes)
  {
    const auto count = static_cast<double>(probes.size());
    for (const PointProbe & probe : probes)
    {
      m_MeanColumn += probe.column / count;
      m_MeanRow += probe.row / count;
      for (int axis = 0; axis < 3 && !isAtOrigin; ++axis)
      {
        m_Centre[axis] += probe.point[axis] / count;
      }
    }
    for (const PointProbe & probe : probes)
    {
      const Vector p = Centred(probe);
      const double u = probe.column - m_MeanColumn;
      const double v = probe.row - m_MeanRow;
      m_PointSpread += Dot(p, p) / count;
      m_PixelSpread += (u * u + v * v) / count;
    }
    m_PointSpread = std::sqrt(m_PointSpread);
    m_PixelSpread = std::sqrt(m_PixelSpread);
    for (const PointProbe & probe : probes)
    {
      Vector p = Centred(probe);
      p = { p[0] / m_PointSpread, p[1] / m_PointSpread, p[2] / m_PointSpread, isAtOrigin ? 0.0 : 1.0 };
      const double u = (probe.column - m_MeanColumn) / m_PixelSpread;
      const double v = (probe.row - m_MeanRow) / m_PixelSpread;
      for (int i = 0; i < 4; ++i)
      {
        m_Mean[i] += p[i] / count;
        for (int j = 0; j < 4; ++j)
        {
          const double product = p[i] * p[j];
          m_Products[i][j] += product;
          m_TimesU[i][j] += u * product;
          m_TimesV[i][j] += v * product;
          m_TimesSquares[i][j] += (u * u + v * v) * product;
        }
      }
    }
    m_Ridge = 1e-13 * count;
  }

  /** The camera that looks along an axis, in the direction in which the points lie. */
  std::optional<CameraFit>
  Along(int axis) const
  {
    Vector c{};
    c[axis] = m_Mean[axis] < 0 ? -1 : 1;
    return WithDepthRow(c);
  }

  std::optional<CameraFit>
  Best() const
  {
    const Vector c = BestDepthRow();
    const double length = std::copysign(std::sqrt(c[0] * c[0] + c[1] * c[1] + c[2] * c[2]), Dot(c, m_Mean));
    return WithDepthRow({ c[0] / length, c[1] / length, c[2] / length, c[3] / length });
  }

  /** For centred points, the normal of their plane, if they lie on it more exactly than any sensor measures. */
  std::optional<Vector>
  Normal() const
  {
    Vector normal{ 0.61, 0.53, 0.37, 0 };
    for (int step = 0; step < 4; ++step) // Inverse iteration finds the direction of the least spread.
    {
      normal = Unit(Direction(Solve(m_Products, normal, m_Ridge)));
    }
    constexpr double Thickness = 5e-4;
    const bool       isFlat = Dot(normal, Times(m_Products, normal)) < Thickness * Thickness * m_Products[3][3];
    return isFlat ? std::optional(normal) : std::nullopt;
  }

  /** The points determine the rows only within their plane. The parts along its normal follow from square pixels. */
  std::optional<CameraFit>
  FacingPlane(const Vector & normal)
  {
    for (int i = 0; i < 3; ++i) // This keeps the least squares from using the normal.
    {
      m_Products[i] = Plus(m_Products[i], m_Products[3][3] * normal[i], normal);
      m_TimesSquares[i] = Plus(m_TimesSquares[i], m_Products[3][3] * normal[i], normal);
    }
    Vector c = BestDepthRow();
    c = Plus({}, 1 / Dot(c, m_Mean), c);
    Vector a = Solve(m_Products, Times(m_TimesU, c), m_Ridge);
    Vector b = Solve(m_Products, Times(m_TimesV, c), m_Ridge);

    // The whole rows a and b must be perpendicular and equally long, and the depth must rise along their cross product.
    const double excess = Dot(Direction(b), b) - Dot(Direction(a), a);
    const double product = Dot(Direction(a), b);
    const double root = std::sqrt(excess * excess + 4 * product * product);
    const double alpha = std::sqrt(std::max(root + excess, 0.0) / 2);
    const double beta = std::copysign(std::sqrt(std::max(root - excess, 0.0) / 2), -product);
    const double sign = Dot(c, Cross(Plus(a, alpha, normal), Plus(b, beta, normal))) < 0 ? -1 : 1;
    a = Plus(a, sign * alpha, normal);
    b = Plus(b, sign * beta, normal);

    // A plane that faces the camera does not show the focal length, so that is held to those of ordinary lenses.
    const double facing = Dot(Unit(Cross(a, b)), normal);
    const double across = std::sqrt(Dot(Direction(a), a));
    const double focalLength =
      across * std::sqrt(std::max(1 - facing * facing, 0.0) / (Dot(Direction(c), c) + m_Ridge));
    c = Plus(c, facing * across / std::clamp(focalLength, 1.0, 10.0), normal);
    const double scale = 1 / std::sqrt(Dot(Direction(c), c));
    return WithRows(Plus({}, scale, a), Plus({}, scale, b), Plus({}, scale, c));
  }

private:
  /** With the best a and b, the squared error is a quadratic form of c. This finds its least, for a fixed mean depth.
   */
  Vector
  BestDepthRow() const
  {
    Matrix form = m_TimesSquares;
    for (int i = 0; i < 4; ++i)
    {
      const Vector explainedU = Times(m_TimesU, Solve(m_Products, m_TimesU[i], m_Ridge));
      const Vector explainedV = Times(m_TimesV, Solve(m_Products, m_TimesV[i], m_Ridge));
      for (int j = 0; j < 4; ++j)
      {
        form[i][j] -= explainedU[j] + explainedV[j];
      }
    }
    return Solve(form, m_Mean, m_Ridge);
  }

  Vector
  Centred(const PointProbe & probe) const
  {
    return { probe.point[0] - m_Centre[0], probe.point[1] - m_Centre[1], probe.point[2] - m_Centre[2], 0 };
  }

  /** Turns a row for scaled points into one for the cloud's own. */
  Vector
  Unscaled(const Vector & row, double factor) const
  {
    return {
      factor * row[0], factor * row[1], factor * row[2], factor * (row[3] * m_PointSpread - Dot(row, m_Centre))
    };
  }

  std::optional<CameraFit>
  WithDepthRow(const Vector & c) const
  {
    return WithRows(Solve(m_Products, Times(m_TimesU, c), m_Ridge), Solve(m_Products, Times(m_TimesV, c), m_Ridge), c);
  }

  /** The direction of `c` must have length 1. Each test is written so that NaN fails it. */
  std::optional<CameraFit>
  WithRows(const Vector & a, const Vector & b, const Vector & c) const
  {
    // The determinant is the product of the focal lengths. Colours that change evenly fit one that is 0 or endless.
    const double determinant = std::abs(c[0] * (a[1] * b[2] - a[2] * b[1]) + c[1] * (a[2] * b[0] - a[0] * b[2]) +
                                        c[2] * (a[0] * b[1] - a[1] * b[0]));
    if (!(determinant > 1e-2 && determinant < 1e7))
    {
      return std::nullopt;
    }
    const Projection    projection{ { { Unscaled(a, m_PixelSpread), Unscaled(b, m_PixelSpread), Unscaled(c, 1) } } };
    std::vector<double> errors;
    std::vector<double> depths;
    for (const PointProbe & probe : m_Probes)
    {
      const auto [x, y, depth] = projection.Apply(probe.point);
      const double dx = x / depth - (probe.column - m_MeanColumn);
      const double dy = y / depth - (probe.row - m_MeanRow);
      const double square = dx * dx + dy * dy;
      errors.push_back(depth > 0 && std::isfinite(square) ? std::sqrt(square) / m_PixelSpread : 1);
      depths.push_back(depth > 0 ? depth : 0);
    }
    const double usual = Quantile(depths, 0.5);
    const double spread = (Quantile(depths, 0.95) - Quantile(depths, 0.05)) / usual;
    depths.erase(std::remove(depths.begin(), depths.end(), 0), depths.end());
    const CameraFit fit{
      projection, Quantile(errors, 0.5), usual, depths.empty() ? 0 : Quantile(depths, 0.02), spread
    };
    return fit.error <= MostError ? std::optional(fit) : std::nullopt;
  }

  const std::vector<PointProbe> & m_Probes;

  Vector m_Centre{};
  double m_PointSpread = 0;
  double m_MeanColumn = 0;
  double m_MeanRow = 0;
  double m_PixelSpread = 0;
  double m_Ridge = 0;

  Vector m_Mean{};
  Matrix m_Products{}; ///< The sum of the outer products p p. The next three weight it by u, v and u u + v v.
  Matrix m_TimesU{};
  Matrix m_TimesV{};
  Matrix m_TimesSquares{};
};
} // namespace

void
KeepDistinctPoints(std::vector<PointProbe> & probes)
{
  const auto foundNothing = [](const PointProbe & probe) { return probe.column < 0; };
  probes.erase(std::remove_if(probes.begin(), probes.end(), foundNothing), probes.end());
  std::sort(probes.begin(), probes.end(), [](const auto & a, const auto & b) { return a.point < b.point; });
  for (size_t i = 1; i < probes.size(); ++i)
  {
    if (probes[i].point == probes[i - 1].point)
    {
      probes[i].column = probes[i - 1].column = -1;
    }
  }
  probes.erase(std::remove_if(probes.begin(), probes.end(), foundNothing), probes.end());
}

std::optional<CameraFit>
FitCamera(const std::vector<PointProbe> & probes)
{
  if (probes.size() < LeastPointProbes)
  {
    return std::nullopt;
  }
  const Fitter     atOrigin(probes, true);
  const std::array fits{
    atOrigin.Along(2), atOrigin.Along(0), atOrigin.Along(1), atOrigin.Best(), Fitter(probes, false).Best()
  };
  double least = MostError;
  for (const auto & fit : fits)
  {
    least = fit ? std::min(least, fit->error) : least;
  }
  const auto * const chosen = std::find_if(
    fits.begin(), fits.end(), [least](const auto & fit) { return fit && fit->error <= 2 * least + RoundingError; });
  return chosen != fits.end() ? *chosen : std::nullopt;
}

std::optional<CameraFit>
FitCameraEvenToPlane(const std::vector<PointProbe> & probes)
{
  if (probes.size() < LeastPointProbes)
  {
    return std::nullopt;
  }
  Fitter                      anywhere(probes, false);
  const std::optional<Vector> normal = anywhere.Normal();
  const auto                  facing = normal ? anywhere.FacingPlane(*normal) : std::nullopt;
  if (!facing)
  {
    return FitCamera(probes);
  }
  const Fitter atOrigin(probes, true);
  for (const int axis : { 2, 0, 1 })
  {
    if (const auto fit = atOrigin.Along(axis); fit && fit->error <= 2 * facing->error + RoundingError)
    {
      return fit;
    }
  }
  return facing;
}
} // namespace cudaseg::ray_tracing
