// SPDX-License-Identifier: Apache-2.0

// What a frame and its options allow, and the room that they need.
#include "ray_tracing/merging/merging.h"
#include "ray_tracing/phases.h"
#include "ray_tracing/points/points.h"
#include "ray_tracing/superpixels/superpixels.h"
#include "runtime/message.h"

#include <algorithm>
#include <ostream>

namespace cudaseg
{
namespace
{
/** Drops the axes of size 1, which changes neither raster order nor adjacency. */
Shape
Flattened(const Shape & shape)
{
  std::array<int64_t, 3> sizes{ shape.nx, shape.ny, shape.nz };
  std::fill(std::remove(sizes.begin(), sizes.end(), 1), sizes.end(), 1);
  return { sizes[0], sizes[1], sizes[2] };
}

bool
IsPositive(double value)
{
  return value > 0 && std::isfinite(value);
}
} // namespace

ray_tracing::Grid
ray_tracing::MakeGrid(const Shape & shape, int spacing)
{
  // Positions are 32-bit, with room for a ray's offset.
  constexpr int64_t MostPositions = (1 << 30) - 64;
  const char *      tooLarge = "ray tracing takes images of up to about 2^30 pixels; crop or shrink this one";
  Require(std::max({ shape.nx, shape.ny, shape.nz }) < MostPositions && shape.Slice() < MostPositions, tooLarge);
  const int64_t pitch = 32 * (DivideUp(shape.nx + Guard, 32) | 1);
  const int64_t slice = shape.nz > 1 ? pitch * (shape.ny + 1) : 0;
  const int64_t margin = slice + pitch * (Guard + 1);
  const int64_t size = 2 * margin + pitch * (shape.ny + 1) * shape.nz;
  Require(size < MostPositions, tooLarge);

  const auto narrow = [](int64_t value) { return static_cast<int32_t>(value); };
  const auto cells = [&](int64_t length) { return narrow(DivideUp(length, spacing)); };
  Grid       grid{ narrow(shape.nx),
                   narrow(shape.ny),
                   narrow(shape.nz),
                   narrow(pitch),
                   narrow(slice),
                   narrow(margin),
                   narrow(size),
                   spacing,
                   cells(shape.nx),
                   cells(shape.ny),
                   cells(shape.nz),
                   spacing + 2,
                   0 };
  while ((int64_t{ 1 } << grid.seedBits) < grid.Seeds())
  {
    ++grid.seedBits;
  }
  Require((int64_t{ grid.steps + 1 } << grid.seedBits) <= Unvisited, "there are too many seeds; raise their spacing");
  return grid;
}

ray_tracing::Picture
ray_tracing::LayOut(const RayFrame & frame, const Shape & shape, const RayOptions & options)
{
  const int values = !frame.values ? 0 : (frame.isColour ? 3 : std::min(frame.bands, MostBands));
  return { MakeGrid(frame.depth ? Shape{ shape.nx, shape.Rows() } : Flattened(shape), options.seedSpacing),
           values,
           std::max(values + (frame.depth ? 2 : 0), 1),
           nullptr,
           nullptr,
           nullptr,
           nullptr };
}

void
RayFrame::SetInput(ConstPixels pixels, int pixelBands, RayInput kind, bool isRgb, const Camera & camera)
{
  kind = ResolveRayInput(kind, isRgb, camera != Camera{} && !depth);
  if (kind == RayInput::Points)
  {
    Require(pixelBands == 3, "points must have three bands: x, y and z");
    points = pixels;
    return;
  }
  if (kind == RayInput::Depth || kind == RayInput::Edges)
  {
    std::optional<ConstPixels> & role = kind == RayInput::Depth ? depth : edges;
    Require(pixelBands == 1, "depth or edges must have one band; beside colour, give them as an image of their own");
    Require(!role, "depth or edges are given twice: as the input, and beside it");
    role = pixels;
    return;
  }
  values = pixels;
  bands = pixelBands;
  isColour = kind == RayInput::Colour;
}

void
CheckRayTracing(const RayFrame & givenFrame, const Shape & shape, const RayOptions & options)
{
  const RayFrame frame = ray_tracing::WithDepthOfPoints(givenFrame);
  Require(!givenFrame.points || !givenFrame.depth, "points take the place of depth, so give only one of them");
  Require(options.seedSpacing >= 1 && options.seedSpacing <= ray_tracing::MostSpacing,
          "the seed spacing must be from 1 to 256");
  Require(options.sensitivity >= 0 && options.sensitivity <= 1, "the sensitivity must be from 0 to 1");
  Require(options.linkLimit >= 0, "the link limit must not be negative");
  const RayThresholds & given = options.thresholds;
  for (const double threshold : { given.noise, given.edge, given.link, given.depthNoise })
  {
    Require(threshold == 0 || IsPositive(threshold), "a threshold must be positive, or 0 to have it estimated");
  }
  Require(frame.values || frame.depth || frame.edges, "a frame needs values, depth, edges or points");
  Require(!frame.values || (frame.bands >= 1 && frame.bands <= 4096), "an image must have from 1 to 4096 bands");
  Require(!frame.isColour || (frame.values && frame.bands >= 3), "colour needs three bands: red, green and blue");
  if (frame.depth)
  {
    const Camera & camera = options.camera;
    Require(shape.ny == 1 || shape.nz == 1, "a depth image must be 2D, and so must a point cloud");
    Require(shape.nx <= 65536 && shape.Rows() <= 65536 && shape.Count() <= 1 << 26,
            "a depth image may have up to 2^26 pixels, and 65,536 on a side");
    Require(frame.points || (IsPositive(camera.fx) && IsPositive(std::abs(camera.fy)) && std::isfinite(camera.cx) &&
                             std::isfinite(camera.cy)),
            "depth needs the camera's intrinsics: a positive fx, an fy other than 0, and a finite centre");
    Require(IsPositive(camera.unitsPerMetre) || (frame.points && camera.unitsPerMetre == 0),
            "depth needs a positive number of units per metre");
  }
  if (shape.Count() > 0)
  {
    ray_tracing::LayOut(frame, shape, options);
  }
}

uint64_t
RayTracingBytes(const RayFrame & givenFrame, const Shape & shape, const RayOptions & options)
{
  using namespace ray_tracing;
  CheckRayTracing(givenFrame, shape, options);
  const RayFrame frame = WithDepthOfPoints(givenFrame);
  if (shape.Count() == 0)
  {
    return 0;
  }
  const Picture  picture = LayOut(frame, shape, options);
  const Grid &   grid = picture.grid;
  const uint64_t depthBytes =
    frame.depth ? /* inverse depth */ 4 + /* lines */ 8 + (frame.points ? sizeof(float) : 0) : 0;
  const uint64_t position = sizeof(int16_t) * picture.channels + /* flux */ 2 + /* owner */ 4 + depthBytes;
  const uint64_t setBytes = (frame.depth ? 2 : 1) * sizeof(uint32_t) + /* to number them */ 1;
  const uint64_t seed =
    sizeof(Seed) + sizeof(float) * picture.channels + RaysPerSeed * (grid.steps + /* length */ 2) + setBytes;
  const uint64_t images = position * grid.size + sizeof(double) * ProbeCount * (picture.channels + 2);
  const uint64_t net = images + seed * grid.Seeds();
  const uint64_t table = options.measure ? RegionTable::BytesPerRegion(frame) * grid.Seeds() : 0;
  if (options.output == RayOutput::Sparse)
  {
    return net + table;
  }
  const Regions  regions{ picture.valueChannels, frame.depth.has_value(), nullptr, nullptr, nullptr, nullptr };
  const uint64_t words = (/* bit images */ 4 + /* runs before */ 1) * sizeof(uint32_t) * grid.Words();
  const uint64_t runSets = sizeof(uint32_t) * shape.Count();
  if (MakesClusters(frame, options))
  {
    return images + table + words + runSets + SuperpixelBytes(Clusters::On(picture, frame.depth.has_value()));
  }
  return net + table + words + runSets + MergerBytes(grid, regions, UsualPieces(grid));
}

std::ostream &
operator<<(std::ostream & stream, RayInput kind)
{
  return stream << std::array{ "auto", "bands", "colour", "depth", "edges", "points" }.at(static_cast<size_t>(kind));
}

std::ostream &
operator<<(std::ostream & stream, RayOutput output)
{
  return stream << (output == RayOutput::Sparse ? "sparse" : (output == RayOutput::Complete ? "complete" : "merged"));
}
} // namespace cudaseg
