// SPDX-License-Identifier: Apache-2.0

#include "measure/columns/principal_axes.h"

#include "measure/columns/band_statistics.h"
#include "measure/columns/vectors.h"

#include <algorithm>

namespace cudaseg::measure
{
namespace
{
using Matrix = std::array<Vector3, 3>;

/** Jacobi's method: turns a basis, in one plane after another, until the symmetric matrix is diagonal in it. */
void
Diagonalise(Matrix & matrix, Matrix & basis)
{
  constexpr int    MostSweeps = 16; // It takes about four.
  constexpr double Negligible = 1e-17;
  const double     limit = Negligible * (matrix[0][0] + matrix[1][1] + matrix[2][2]);
  for (int turn = 0, untouched = 0; turn < 3 * MostSweeps && untouched < 3; ++turn)
  {
    const int    p = turn % 3;
    const int    q = (p + 1) % 3;
    const int    r = (p + 2) % 3;
    const double off = matrix[p][q];
    untouched = std::abs(off) > limit ? 0 : untouched + 1;
    if (untouched > 0)
    {
      continue;
    }
    const double half = (matrix[q][q] - matrix[p][p]) / 2;
    const double tangent = off / (half + std::copysign(std::sqrt(half * half + off * off), half));
    const double cosine = 1 / std::sqrt(1 + tangent * tangent);
    const double sine = tangent * cosine;
    const double withP = matrix[r][p];
    const double withQ = matrix[r][q];
    matrix[p][p] -= tangent * off;
    matrix[q][q] += tangent * off;
    matrix[p][q] = matrix[q][p] = 0;
    matrix[r][p] = matrix[p][r] = cosine * withP - sine * withQ;
    matrix[r][q] = matrix[q][r] = sine * withP + cosine * withQ;
    const Vector3 turned = Moved(Scaled(basis[p], cosine), basis[q], -sine);
    basis[q] = Moved(Scaled(basis[q], cosine), basis[p], sine);
    basis[p] = turned;
  }
}
} // namespace

std::array<PrincipalAxis, 3>
PrincipalAxesOf(const PositionSums & position, const ShapeSums & shape, const Placement & placement)
{
  Matrix ofIndices;
  for (int a = 0; a < 3; ++a)
  {
    for (int b = a; b < 3; ++b)
    {
      const WideSum & products = shape.products[a == b ? a : a + b + 2];
      ofIndices[a][b] = ofIndices[b][a] =
        Covariance(position.pixels, position.indices[a], position.indices[b], products);
    }
  }

  // The first two vectors of this basis span a slice, so the axes of a 2D label stay within it.
  const Matrix steps{ StepAlong(placement, 0), StepAlong(placement, 1), StepAlong(placement, 2) };
  Matrix       basis{ Normalised(steps[0]), {}, Normalised(Cross(steps[0], steps[1])) };
  basis[1] = Cross(basis[2], basis[0]);
  Matrix fromIndices{};
  for (unsigned a = 0; a < placement.dimension; ++a)
  {
    fromIndices[a] = { Dot(basis[a], steps[0]), Dot(basis[a], steps[1]), Dot(basis[a], steps[2]) };
  }
  Matrix covariance;
  for (int a = 0; a < 3; ++a)
  {
    const Vector3 & row = fromIndices[a];
    const Vector3   weighted{ Dot(row, ofIndices[0]), Dot(row, ofIndices[1]), Dot(row, ofIndices[2]) };
    for (int b = a; b < 3; ++b)
    {
      covariance[a][b] = covariance[b][a] = Dot(weighted, fromIndices[b]);
    }
  }
  Diagonalise(covariance, basis);

  // Along an axis of length L, a solid ellipsoid has a variance of L^2 / 20, and an ellipse one of L^2 / 16.
  const double                 factor = placement.dimension == 3 ? 20 : 16;
  std::array<PrincipalAxis, 3> axes{};
  for (unsigned a = 0; a < placement.dimension; ++a)
  {
    const double largest =
      *std::max_element(basis[a].begin(), basis[a].end(), [](double x, double y) { return std::abs(x) < std::abs(y); });
    axes[a] = { std::sqrt(factor * std::max(covariance[a][a], 0.0)), Moved({}, basis[a], largest < 0 ? -1 : 1) };
    for (unsigned b = a; b > 0 && axes[b].length > axes[b - 1].length; --b)
    {
      std::swap(axes[b], axes[b - 1]);
    }
  }
  return axes;
}
} // namespace cudaseg::measure
