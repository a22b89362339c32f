// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/host_device.h"

/** Fits planes to regions of a depth image, for the merge score and for the table of regions. */
namespace cudaseg::ray_tracing
{
/** The centred moments of pixels (x, y) with an inverse depth w. A plane in space is a plane in these too. */
struct PlaneMoments
{
  static constexpr int Sums = 9;

  double n, x, y, w;             ///< The count and the means.
  double xx, xy, yy, xw, yw, ww; ///< The sums of products about the means.

  /** Makes the moments from the plain sums of x, y, w, xx, xy, yy, xw, yw and ww. */
  template <typename T>
  CUDASEG_HD static PlaneMoments
  Of(double n, const T * sums)
  {
    const auto   sum = [sums](int i) { return static_cast<double>(sums[i]); };
    const double x = sum(0) / n;
    const double y = sum(1) / n;
    const double w = sum(2) / n;
    return { n,
             x,
             y,
             w,
             sum(3) - x * sum(0),
             sum(4) - x * sum(1),
             sum(5) - y * sum(1),
             sum(6) - x * sum(2),
             sum(7) - y * sum(2),
             sum(8) - w * sum(2) };
  }

  /** The moments of this set of pixels and another together. */
  CUDASEG_HD PlaneMoments
  With(const PlaneMoments & other) const
  {
    const double all = n + other.n;
    const double share = other.n / all;
    const double weight = n * share;
    const double dx = other.x - x;
    const double dy = other.y - y;
    const double dw = other.w - w;
    return { all,
             x + dx * share,
             y + dy * share,
             w + dw * share,
             xx + other.xx + weight * dx * dx,
             xy + other.xy + weight * dx * dy,
             yy + other.yy + weight * dy * dy,
             xw + other.xw + weight * dx * dw,
             yw + other.yw + weight * dy * dw,
             ww + other.ww + weight * dw * dw };
  }

  struct Plane
  {
    double x, y, w; ///< A point.
    double slopeX, slopeY;
  };

  /** Fits a plane by least squares. If the pixels lie on a line, the plane has no slope across that line. */
  CUDASEG_HD Plane
  Fit() const
  {
    const double ridge = 1e-3 + 1e-12 * (xx + yy);
    const double a = xx + ridge;
    const double c = yy + ridge;
    const double determinant = a * c - xy * xy;
    return { x, y, w, (xw * c - yw * xy) / determinant, (yw * a - xw * xy) / determinant };
  }

  CUDASEG_HD double
  MeanSquareFrom(const Plane & plane) const
  {
    const double p = plane.slopeX;
    const double q = plane.slopeY;
    const double height = w - plane.w - p * (x - plane.x) - q * (y - plane.y);
    return height * height + (ww - 2 * (p * xw + q * yw) + p * p * xx + 2 * p * q * xy + q * q * yy) / n;
  }
};
} // namespace cudaseg::ray_tracing
