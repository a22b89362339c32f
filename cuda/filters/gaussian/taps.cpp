// SPDX-License-Identifier: Apache-2.0
#include "filters/gaussian/taps.h"

#include <algorithm>
#include <cmath>
#include <locale>
#include <sstream>

namespace cudaseg
{
namespace
{
/** exp(-x) for x >= 0, to about 1e-13, from the four basic operations: maths libraries differ in the last bit. */
double
Decay(double x)
{
  if (x > 60) // Far below a double's precision beside the central weight, and it keeps floats clear of denormals.
  {
    return 0;
  }
  int halvings = 0;
  for (; x > 0.25; ++halvings)
  {
    x /= 2;
  }
  double result = 1;
  for (int term = 14; term > 0; --term)
  {
    result = 1 - x / term * result;
  }
  for (; halvings > 0; --halvings)
  {
    result *= result;
  }
  return result;
}

/** The Gaussian at k as a fraction of its value at `from`. */
double
Relative(double k, double from, double sigma)
{
  return k == from ? 1 : (sigma * sigma > 0 ? Decay((k * k - from * from) / (2 * sigma * sigma)) : 0);
}

/** The power of two at or just below the finest spacing. Derivatives per this length cannot overflow. */
double
UnitOfLength(const std::array<int64_t, 3> & sizes, const std::array<double, 3> & spacing)
{
  // A gradient per unit beyond these would leave too little of the range of a float for the pixels' own magnitude.
  constexpr double Finest = 1e-18;
  constexpr double Coarsest = 1e18;
  double           finest = Coarsest;
  for (int axis = 0; axis < 3; ++axis)
  {
    if (sizes[axis] == 1)
    {
      continue;
    }
    if (!(spacing[axis] >= Finest && spacing[axis] <= Coarsest))
    {
      std::ostringstream message;
      message.imbue(std::locale::classic());
      message << "a spacing of " << spacing[axis] << " is out of range for a gradient; it must be from " << Finest
              << " to " << Coarsest;
      throw Error(ErrorKind::InvalidInput, message.str());
    }
    finest = std::min(finest, spacing[axis]);
  }
  return std::ldexp(1.0, std::ilogb(finest));
}
} // namespace

int64_t
GaussianRadius(double sigma, double spacing)
{
  const double voxels = sigma / spacing;
  if (!(spacing > 0 && std::isfinite(spacing) && sigma >= 0 && voxels <= MaximumSigma))
  {
    std::ostringstream message;
    message.imbue(std::locale::classic());
    message << "sigma " << sigma << " at spacing " << spacing
            << " is out of range; spacing must be positive, and sigma from 0 to " << MaximumSigma << " voxels";
    throw Error(ErrorKind::InvalidInput, message.str());
  }
  return std::max<int64_t>(1, std::llround(4 * voxels));
}

namespace gaussian
{
template <typename TReal>
Weights<TReal>::Weights(const Problem & problem)
  : m_Border(problem.options.border)
{
  const std::array<int64_t, 3> sizes{ problem.shape.nx, problem.shape.ny, problem.shape.nz };
  const double                 unit = problem.gradient ? UnitOfLength(sizes, problem.options.spacing) : 1;
  for (int axis = 0; axis < 3; ++axis)
  {
    const double spacing = problem.options.spacing[axis];
    const double sigma = problem.options.sigma[axis] / spacing;
    const bool   ignored = sizes[axis] == 1 || (sigma == 0 && !problem.gradient);
    const int    radius = ignored ? 0 : static_cast<int>(GaussianRadius(problem.options.sigma[axis], spacing));
    m_Radii[axis] = radius;
    m_Starts[axis] = m_Values.size();

    // The derivative is taken relative to distance 1, so that it tends to a central difference as sigma tends to 0.
    double area = 1;
    double slope = 0;
    for (int k = 1; k <= radius; ++k)
    {
      area += 2 * Relative(k, 0, sigma);
      slope += 2.0 * k * k * Relative(k, 1, sigma) * (spacing / unit);
    }
    for (int k = 0; k <= radius; ++k)
    {
      m_Values.push_back(static_cast<TReal>(Relative(k, 0, sigma) / area));
    }
    const bool isScaled = problem.options.exactSlope || !(sigma * sigma > 0);
    m_Values.push_back(0);
    for (int k = 1; k <= radius; ++k)
    {
      const double weight = isScaled ? k * Relative(k, 1, sigma) / slope
                                     : k * Relative(k, 0, sigma) / (sigma * sigma) / area / (spacing / unit);
      m_Values.push_back(static_cast<TReal>(weight));
    }
  }
  const bool sums = m_Radii != std::array<int, 3>{};
  m_Scaling.input = static_cast<TReal>(sums && problem.input.Type().isFloat ? 0.25 : 1);
  m_Scaling.output = static_cast<TReal>(1 / (m_Scaling.input * unit));
}

template class Weights<float>;
template class Weights<double>;
} // namespace gaussian
} // namespace cudaseg
