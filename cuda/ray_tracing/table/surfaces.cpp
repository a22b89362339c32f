// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/table/surfaces.h"

#include "cudaseg/segmenter/vector_algebra.h"
#include "ray_tracing/merging/plane_fit.h"
#include "ray_tracing/table/outline.h"

#include <algorithm>
#include <cmath>

namespace cudaseg::ray_tracing
{
namespace
{
/** A pixel's point in metres, and where the camera sees it: at (u, v) from the centre, and so far ahead. */
struct SeenPoint
{
  Vector3 point;
  double  u, v, depth;
};

struct Sums
{
  double                                 pixels = 0;
  double                                 depth = 0;
  std::array<double, PlaneMoments::Sums> moments{};
  Vector3                                position{};
  Vector3                                least{ HUGE_VAL, HUGE_VAL, HUGE_VAL };
  Vector3                                most{ -HUGE_VAL, -HUGE_VAL, -HUGE_VAL };

  void
  Add(const SeenPoint & seen)
  {
    const auto & [point, u, v, ahead] = seen;
    const double     w = 1 / ahead;
    const std::array terms{ u, v, w, u * u, u * v, v * v, u * w, v * w, w * w };
    pixels += 1;
    depth += ahead;
    for (size_t i = 0; i < terms.size(); ++i)
    {
      moments[i] += terms[i];
    }
    for (size_t axis = 0; axis < 3; ++axis)
    {
      position[axis] += point[axis];
      least[axis] = std::min(least[axis], point[axis]);
      most[axis] = std::max(most[axis], point[axis]);
    }
  }
};

/** `projection` is for points in metres. */
std::optional<FittedPlane>
FitPlane(const Sums & sums, const Outline & outline, const Projection & projection)
{
  const auto moments = PlaneMoments::Of(sums.pixels, sums.moments.data());
  // The test rejects pixels on a line. For three pixels that are not on one, the determinant is at least 1/3.
  if (!(moments.xx * moments.yy - moments.xy * moments.xy > 0.1 + 1e-9 * moments.xx * moments.yy))
  {
    return std::nullopt;
  }
  // The fit gives the inverse depth from u and v. Times the depth, it reads m . (x, y, z, 1) = 1.
  const auto            fit = moments.Fit();
  const double          atCentre = fit.w - fit.slopeX * fit.x - fit.slopeY * fit.y;
  std::array<double, 4> m{};
  for (size_t i = 0; i < m.size(); ++i)
  {
    m[i] = fit.slopeX * projection.rows[0][i] + fit.slopeY * projection.rows[1][i] + atCentre * projection.rows[2][i];
  }
  const double  fromCamera = 1 / Length({ m[0], m[1], m[2] });
  const Vector3 normal = Scaled({ m[0], m[1], m[2] }, -fromCamera);
  const auto [length, width] = outline.SidesAcross(normal);
  const double residual = std::sqrt(std::max(moments.MeanSquareFrom(fit), 0.0)) * fromCamera / fit.w;
  return FittedPlane{ normal, (1 - m[3]) * fromCamera, residual, length, width };
}

/** Elements of an array in the context's memory, as doubles. */
template <typename TTypes>
void
Load(Context & context, ConstPixels from, int64_t count, std::vector<double> & bytes, std::vector<double> & to)
{
  if (context.OnDevice())
  {
    bytes.resize(std::max<size_t>(bytes.size(), count));
    context.CopyOut(bytes.data(), from.Data(), count * from.Type().bytes);
    from = { bytes.data(), from.Type() };
  }
  from.Visit(TTypes{}, [&](const auto * typed) { to.assign(typed, typed + count); });
}
} // namespace

uint64_t
BytesPerSurface()
{
  constexpr uint64_t UsualCorners = 16;
  return sizeof(Surface) + sizeof(Sums) + sizeof(Outline) + UsualCorners * sizeof(Outline::Corner);
}

std::vector<Surface>
MeasureSurfaces(Context &          context,
                const RayFrame &   frame,
                const Shape &      shape,
                const Camera &     camera,
                const Projection & projection,
                ConstPixels        labels,
                uint64_t           count)
{
  const std::optional<ConstPixels> & source = frame.points ? frame.points : frame.depth;
  if (!source)
  {
    return {};
  }
  const int64_t bands = frame.points ? 3 : 1;
  const double  perMetre = camera.unitsPerMetre;
  Projection    inMetres = projection;
  for (std::array<double, 4> & row : inMetres.rows)
  {
    row[3] /= perMetre;
  }

  std::vector<Sums>    sums(count);
  std::vector<Outline> outlines(count);
  std::vector<double>  bytes;
  std::vector<double>  chunkLabels;
  std::vector<double>  values;
  const auto           see = [&](int64_t i, int32_t column, int32_t row) -> SeenPoint {
    if (bands == 3)
    {
      const Vector3 point{ values[3 * i] / perMetre, values[3 * i + 1] / perMetre, values[3 * i + 2] / perMetre };
      const auto [x, y, depth] = inMetres.Apply(point);
      return { point, x / depth, y / depth, depth };
    }
    const double depth = values[i] / perMetre;
    const double u = column - camera.cx;
    const double v = row - camera.cy;
    return { { u * depth * (1 / camera.fx), v * depth * (1 / camera.fy), depth }, u, v, depth };
  };

  const int64_t chunkRows = DivideUp(1 << 14, shape.nx);
  for (int64_t top = 0; top < shape.Rows(); top += chunkRows)
  {
    context.Tick(1);
    const int64_t pixels = std::min(chunkRows, shape.Rows() - top) * shape.nx;
    Load<LabelTypes>(context, labels + top * shape.nx, pixels, bytes, chunkLabels);
    Load<PixelTypes>(context, *source + top * shape.nx * bands, pixels * bands, bytes, values);
    for (int64_t start = 0; start < pixels; start += shape.nx)
    {
      const auto row = static_cast<int32_t>(top + start / shape.nx);
      for (int32_t first = 0, end = 0; first < shape.nx; first = end)
      {
        const double label = chunkLabels[start + first];
        while (end < shape.nx && chunkLabels[start + end] == label)
        {
          ++end;
        }
        if (label == 0 || label > static_cast<double>(count))
        {
          continue;
        }
        const size_t region = static_cast<size_t>(label) - 1;
        Sums         own = sums[region]; // A local stays in registers.
        for (int32_t column = first; column < end; ++column)
        {
          own.Add(see(start + column, column, row));
        }
        sums[region] = own;
        outlines[region].AddRun({ first, row, see(start + first, first, row).point },
                                { end - 1, row, see(start + end - 1, end - 1, row).point });
      }
    }
  }

  std::vector<Surface> surfaces;
  surfaces.reserve(count);
  for (size_t region = 0; region < count; ++region)
  {
    const Sums & own = sums[region];
    surfaces.push_back({ own.depth / own.pixels,
                         { Scaled(own.position, 1 / own.pixels), own.least, own.most },
                         FitPlane(own, outlines[region], inMetres) });
  }
  return surfaces;
}
} // namespace cudaseg::ray_tracing
