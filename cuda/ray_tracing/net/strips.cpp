// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/net/strips.h"

#include "ray_tracing/features/flux.h"
#include "ray_tracing/phases.h"

#include <atomic>
#include <mutex>

namespace cudaseg::ray_tracing
{
namespace
{
/** The patches around the probes are a third of a million pixels, which a smaller frame does not repay. */
constexpr int64_t LeastPixels = 1 << 20;

/** A probe's patch has the points that the probe looks at, and their neighbours. A batch lays patches side by side. */
constexpr int32_t PatchReach = FlatDistance + 1;
constexpr int32_t PatchSide = 2 * PatchReach + 1;
constexpr int32_t PatchesInBatch = 64;
constexpr int32_t BatchWidth = PatchesInBatch * PatchSide;
constexpr int64_t MostPixelBytes = 16;

constexpr int32_t MostWindows = 256;

/** For the loops of a thread that is one of a team already. */
ContextOptions
OneThread()
{
  return { Backend::Cpu, 1 };
}

ConstPixels
ValuesOf(const RayFrame & frame)
{
  return *frame.values; // NOLINT(bugprone-unchecked-optional-access): a frame with neither depth nor edges has values.
}

int64_t
PixelBytes(const RayFrame & frame)
{
  return int64_t{ frame.bands } * ValuesOf(frame).Type().bytes;
}

/** The rows that a window has on each side of its strip. The rays and the seeds' textures stay clear of the outermost,
 * whose flux lacks a neighbour. */
int32_t
MarginOf(const Grid & grid)
{
  return grid.steps + 2;
}

/** A strip is whole rows of cells, and so high that no pixel is in reach of both its neighbours' rays. */
int32_t
StripRows(const Grid & grid)
{
  return grid.spacing * static_cast<int32_t>(DivideUp(Max(4 * grid.steps, 64), grid.spacing));
}

/** The values and the mask of a batch of patches. What lies outside the frame is masked. */
struct Batch
{
  Batch(const RayFrame & frame, const Grid & grid, int32_t firstProbe)
  {
    const int64_t bytes = PixelBytes(frame);
    std::fill_n(values, PatchSide * BatchWidth * bytes, 0);
    std::fill_n(mask, PatchSide * BatchWidth, 0);
    for (int32_t patch = 0; patch < PatchesInBatch; ++patch)
    {
      const Grid::Point centre = ProbePoint(grid, firstProbe + patch);
      const int32_t     left = Max(centre.x - PatchReach, 0);
      const int32_t     width = Min(centre.x + PatchReach + 1, grid.nx) - left;
      for (int32_t y = Max(centre.y - PatchReach, 0); y < Min(centre.y + PatchReach + 1, grid.ny); ++y)
      {
        const int64_t from = SourceOf(grid, { left, y, 0 });
        const int64_t to = (y - centre.y + PatchReach) * BatchWidth + patch * PatchSide + left - centre.x + PatchReach;
        std::memcpy(
          values + to * bytes, static_cast<const char *>(ValuesOf(frame).Data()) + from * bytes, width * bytes);
        frame.mask != nullptr ? std::memcpy(mask + to, frame.mask + from, width) : std::memset(mask + to, 1, width);
      }
    }
    isMasked = std::memchr(mask, 0, sizeof(mask)) != nullptr;
  }

  alignas(double) unsigned char values[PatchSide * BatchWidth * MostPixelBytes];
  uint8_t mask[PatchSide * BatchWidth];
  bool    isMasked = false;
};

/** Changes the height of a window's picture, and so where its guards are. */
void
SetRows(Cpu cpu, Picture & picture, int32_t rows)
{
  if (std::exchange(picture.grid.ny, rows) != rows)
  {
    FillGuards(cpu, picture);
  }
}

/** Copies some rows of owners, or lowers those that are there already to them. */
void
KeepOwners(const Picture & from, const Picture & to, int32_t top, int32_t bottom, bool isFirst)
{
  const int32_t width = to.grid.nx;
  for (int32_t y = Max(top, 0); y < Min(bottom, to.grid.ny); ++y)
  {
    const uint32_t * claims = from.owners + from.grid.At(0, y, 0);
    uint32_t *       owners = to.owners + to.grid.At(0, y, 0);
    isFirst ? std::copy_n(claims, width, owners)
            : std::transform(claims, claims + width, owners, owners, [](uint32_t a, uint32_t b) { return Min(a, b); });
  }
}
} // namespace

bool
Strips::Suit(const RayFrame & frame, const Grid & grid, Pixels labels)
{
  const int64_t pixels = int64_t{ grid.nx } * grid.Rows();
  if (grid.Is3D() || frame.depth || frame.edges || PixelBytes(frame) > MostPixelBytes ||
      labels.Type().bytes != sizeof(uint32_t) || pixels < LeastPixels || grid.ny < 8 * StripRows(grid))
  {
    return false;
  }
  // The first strips write to the labels before the last have read the frame.
  const auto isApart = [&](const void * data, int64_t pixelBytes) {
    const auto begin = reinterpret_cast<uintptr_t>(data);
    const auto labelsBegin = reinterpret_cast<uintptr_t>(labels.Data());
    return data == nullptr || begin + pixels * pixelBytes <= labelsBegin ||
           labelsBegin + pixels * sizeof(uint32_t) <= begin;
  };
  return isApart(ValuesOf(frame).Data(), PixelBytes(frame)) && isApart(frame.mask, 1);
}

Strips::Strips(Cpu cpu, Workspace & workspace, const RayFrame & frame, const Picture & layout, const Scaling & scaling)
  : m_Context(cpu.context)
  , m_Workspace(workspace)
  , m_Frame(frame)
  , m_Scaling(scaling)
  , m_Picture(layout)
  , m_Rows(StripRows(layout.grid))
  , m_Layout(MakeGrid({ layout.grid.nx, m_Rows + 2 * MarginOf(layout.grid) }, 1))
  , m_Positions(Max(m_Layout.size, MakeGrid({ BatchWidth, PatchSide }, 1).size))
  , m_Windows(
      std::min({ cpu.context.Threads(), MostWindows, /* the whole picture's room */ layout.grid.size / m_Positions }))
{
  const int64_t size = int64_t{ m_Windows } * m_Positions;
  m_Picture.features = workspace.Take<int16_t>(Slot::Features, size * layout.channels);
  m_Picture.flux = workspace.Take<uint16_t>(Slot::Flux, size);
  m_Picture.owners = workspace.Take<uint32_t>(Slot::Owners, size);
}

template <typename TBody>
void
Strips::ForEachInWindow(int32_t tasks, const Grid & layout, const TBody & body) const
{
  // Each window has a share of the tasks, and helps with the others' when that is done.
  std::array<std::atomic<int32_t>, MostWindows> taken{};
  std::atomic<int32_t>                          finished{ 0 };
  const auto firstOf = [&](int64_t share) { return static_cast<int32_t>(share * tasks / m_Windows); };
  ParallelFor(m_Context, m_Windows, [&](int64_t own, int worker) {
    Window window{ m_Picture };
    window.picture.grid = layout;
    window.picture.grid.ny = 0;
    window.picture.features += own * m_Positions * m_Picture.channels;
    window.picture.flux += own * m_Positions;
    window.picture.owners += own * m_Positions;
    for (int32_t turn = 0; turn < m_Windows; ++turn)
    {
      const int64_t share = (own + turn) % m_Windows;
      for (int32_t task = 0; (task = firstOf(share) + taken[share]++) < firstOf(share + 1);)
      {
        body(task, window);
        if (const double count = ++finished; worker == 0)
        {
          m_Context.Tick(count / tasks);
        }
      }
    }
  });
}

void
Strips::Probe(double * probes) const
{
  const Grid & grid = m_Picture.grid;
  ForEachInWindow(
    ProbeCount / PatchesInBatch, MakeGrid({ BatchWidth, PatchSide }, 1), [&](int32_t task, Window & window) {
      const Batch batch(m_Frame, grid, task * PatchesInBatch);
      RayFrame    part = m_Frame;
      part.values = ConstPixels(batch.values, ValuesOf(m_Frame).Type());
      part.mask = batch.isMasked ? batch.mask : nullptr;
      Picture & patches = window.picture;
      Context   alone(OneThread());
      SetRows(Cpu{ alone }, patches, PatchSide);
      MakePicture(Cpu{ alone }, part, m_Scaling, patches, nullptr);
      for (int32_t patch = 0; patch < PatchesInBatch; ++patch)
      {
        const int32_t     probe = task * PatchesInBatch + patch;
        const Grid::Point centre = ProbePoint(grid, probe);
        const uint16_t *  flux = patches.flux + patches.grid.At(patch * PatchSide + PatchReach, PatchReach, 0);
        probes[probe] = FluxProbe(grid, centre, FlatDistance, [&](int32_t x, int32_t y, int32_t) {
          return flux[(y - centre.y) * patches.grid.pitch + x - centre.x];
        });
      }
    });
}

void
Strips::Slide(Window & window, int32_t top, int32_t bottom) const
{
  // The old bottom row is made again, because its flux lacked a neighbour.
  Picture &     picture = window.picture;
  const int32_t kept = top > window.top ? Max(window.bottom - 1 - top, 0) : 0;
  const auto    keep = [&](auto * array) {
    std::memmove(array + picture.grid.origin,
                 array + picture.grid.At(0, top - window.top, 0),
                 sizeof(*array) * kept * picture.grid.pitch);
  };
  if (kept > 0)
  {
    keep(picture.flux);
    keep(picture.owners);
    for (int channel = 0; channel < picture.channels; ++channel)
    {
      keep(picture.Channel(channel));
    }
  }
  window.top = top;
  window.bottom = bottom;
  Context alone(OneThread());
  SetRows(Cpu{ alone }, picture, bottom - top);

  Picture rest = picture;
  rest.grid.origin += kept * rest.grid.pitch;
  rest.grid.ny -= kept;
  const int64_t skipped = int64_t{ top + kept } * rest.grid.nx;
  RayFrame      part = m_Frame;
  part.values = ValuesOf(m_Frame) + skipped * m_Frame.bands;
  part.mask = m_Frame.mask != nullptr ? m_Frame.mask + skipped : nullptr;
  MakePicture(Cpu{ alone }, part, m_Scaling, rest, nullptr);
}

Picture
Strips::TraceStrip(const Net & net, int32_t strip, Window & window) const
{
  const Grid & grid = m_Picture.grid;
  Slide(window, Max(strip * m_Rows - MarginOf(grid), 0), Min((strip + 1) * m_Rows + MarginOf(grid), grid.ny));

  // The window gets the whole frame's grid, moved so that its own rows keep their positions.
  Net local = net;
  local.picture = window.picture;
  local.picture.grid = grid;
  local.picture.grid.origin -= window.top * grid.pitch;
  local.picture.grid.size = m_Layout.size;

  const int32_t   firstCells = strip * m_Rows / grid.spacing;
  const int32_t   endCells = Min(firstCells + m_Rows / grid.spacing, grid.cellsY);
  const PlaceSeed place{ local };
  for (int32_t seed = firstCells * grid.cellsX; seed < endCells * grid.cellsX; ++seed)
  {
    place(seed);
  }
  TraceCells(local, { 0, firstCells, 0 }, { grid.cellsX, endCells, 1 });
  for (int32_t seed = firstCells * grid.cellsX; seed < endCells * grid.cellsX; ++seed)
  {
    Seed & own = net.seeds[seed];
    own.at = own.IsPlaced() ? net.picture.grid.At(own.x, own.y, 0) : Seed::Nowhere;
  }
  return local.picture;
}

void
Strips::Trace(Net & net, Pixels labels) const
{
  Grid & grid = net.picture.grid;
  grid.pitch = grid.nx;
  grid.origin = 0;
  grid.size = grid.nx * grid.ny;
  net.picture.owners = static_cast<uint32_t *>(labels.Data());

  // The rays of two strips reach the rows around their seam. Whichever is done first copies its owners there, and the
  // other lowers them, so the order does not matter.
  const auto                 strips = static_cast<int32_t>(DivideUp(grid.ny, m_Rows));
  std::array<std::mutex, 64> locks;
  bool *                     isFresh = m_Workspace.Take<bool>(Slot::Bits, strips + 1);
  std::fill_n(isFresh, strips + 1, true);
  ForEachInWindow(strips, m_Layout, [&](int32_t strip, Window & window) {
    const Picture traced = TraceStrip(net, strip, window);
    KeepOwners(traced, net.picture, strip * m_Rows + grid.steps, (strip + 1) * m_Rows - grid.steps, true);
    for (const int32_t seam : { strip, strip + 1 })
    {
      const std::lock_guard lock(locks[seam % locks.size()]);
      const int32_t         row = seam * m_Rows;
      KeepOwners(traced, net.picture, row - grid.steps, row + grid.steps, std::exchange(isFresh[seam], false));
    }
  });
}
} // namespace cudaseg::ray_tracing
