// SPDX-License-Identifier: Apache-2.0
#include "filters/morphology/grey_cells.h"
#include "filters/morphology/grey_lines.h"
#include "filters/morphology/grey_rows.h"
#include "cudaseg/runtime/parallel.h"

#include <cstring>
#include <optional>

namespace cudaseg::morphology
{
namespace
{
/** What all tiles share. */
struct Plan
{
  Plan(const GreyStage & greyStage, const Chords & chords, int threads)
    : stage(greyStage)
    , kernels(RowKernelsFor(stage.type))
    , bounds(chords)
    , sections(SectionsOf(chords, bounds))
  {
    std::vector<bool> isUsed(bounds.size.nx + 1);
    for (const Chord & chord : chords)
    {
      isUsed[chord.length] = true;
    }
    for (int64_t length = 2; length <= bounds.size.nx; ++length)
    {
      while (isUsed[length] && lengths.back() < length)
      {
        lengths.push_back(std::min(4 * lengths.back(), length));
      }
    }
    // Tiles repeat work in their margins, so they are well above the element's size, but small enough for the cache.
    const Shape & shape = stage.shape;
    const auto    evenly = [](int64_t size, int64_t part) { return DivideUp(size, DivideUp(size, part)); };
    tile.nx = evenly(shape.nx, std::max<int64_t>(1024 / stage.type.bytes, 8 * bounds.size.nx));
    tile.ny = evenly(shape.ny, std::max<int64_t>(32, 2 * bounds.size.ny));
    tiles = { DivideUp(shape.nx, tile.nx), DivideUp(shape.ny, tile.ny), 1 };
    const int64_t share = DivideUp(shape.nz, DivideUp(4 * int64_t{ threads }, tiles.Count()));
    tile.nz = evenly(shape.nz, std::max(std::min<int64_t>(share, 256), 4 * bounds.size.nz));
    tiles.nz = DivideUp(shape.nz, tile.nz);
  }

  GreyStage            stage;
  RowKernels           kernels;
  Bounds               bounds;
  std::vector<Section> sections;
  std::vector<int64_t> lengths{ 1 }; ///< Of the tables, rising. Each is made from the one before.
  Shape                tile;
  Shape                tiles;
};

/** Takes a tile through its slices. A slice of the input and its margin become a table of running maxima for each
 * length of chord. Each section's maximum is taken once, and goes to every slice of the output that needs it; those
 * wait in a ring. All planes have one pitch, so an offset of the element is a constant, and no loop knows of rows. */
class TileFilter
{
public:
  explicit TileFilter(const Plan & plan)
    : m_Plan(plan)
    , m_KeyBytes(plan.stage.type.bytes)
    , m_Pitch(DivideUp((plan.tile.nx + plan.bounds.size.nx - 1) * m_KeyBytes, 64) * 64 / m_KeyBytes)
    , m_TableBytes((plan.tile.ny + plan.bounds.size.ny) * m_Pitch * m_KeyBytes + RowKernels::StepBytes)
    , m_ResultBytes(plan.tile.ny * m_Pitch * m_KeyBytes + RowKernels::StepBytes)
    , m_RingSize(std::min(plan.bounds.size.nz, plan.tile.nz))
    , m_Scratch(HostPlace, plan.lengths.size() * m_TableBytes + m_RingSize * m_ResultBytes)
  {
    // Loops run on into slack whose keys reach no output. It is cleared only so that they read defined values.
    std::memset(Table(0), 0, plan.lengths.size() * m_TableBytes);
    for (const Section & section : plan.sections)
    {
      auto & sources = m_SectionSources.emplace_back();
      for (const auto & [first, length] : section.chords)
      {
        const auto table = std::lower_bound(plan.lengths.begin(), plan.lengths.end(), length) - plan.lengths.begin();
        sources.push_back(Table(table) + (first.y * m_Pitch + first.x) * m_KeyBytes);
      }
    }
  }

  void
  Run(int64_t number)
  {
    const Shape & shape = m_Plan.stage.shape;
    const Shape & tile = m_Plan.tile;
    const Voxel   place = VoxelAt(m_Plan.tiles, number);
    m_Corner = { place.x * tile.nx, place.y * tile.ny, place.z * tile.nz };
    m_Size = { std::min(tile.nx, shape.nx - m_Corner.x),
               std::min(tile.ny, shape.ny - m_Corner.y),
               std::min(tile.nz, shape.nz - m_Corner.z) };
    m_Holds = Holds::Nothing;
    const int64_t lastPlane = m_Plan.bounds.size.nz - 1;
    for (int64_t step = 0; step < m_Size.nz + lastPlane; ++step)
    {
      MakeTables(m_Corner.z + m_Plan.bounds.low.z + step);
      for (size_t i = 0; i < m_Plan.sections.size(); ++i)
      {
        Scatter(i, step);
      }
      if (step >= lastPlane)
      {
        char * output = static_cast<char *>(m_Plan.stage.output) +
                        IndexOf(shape, { m_Corner.x, m_Corner.y, m_Corner.z + step - lastPlane }) * m_KeyBytes;
        m_Plan.kernels.decode(m_Plan.stage,
                              { Result(step - lastPlane), m_Pitch, output, shape.nx, m_Size.nx, m_Size.ny });
      }
    }
  }

private:
  enum class Holds
  {
    Nothing,
    Boundary,
    Slice
  };

  char *
  Table(int64_t number) const
  {
    return static_cast<char *>(m_Scratch.Data()) + number * m_TableBytes;
  }
  char *
  Result(int64_t slice) const
  {
    return Table(static_cast<int64_t>(m_Plan.lengths.size())) + slice % m_RingSize * m_ResultBytes;
  }

  void
  MakeTables(int64_t z)
  {
    const GreyStage & stage = m_Plan.stage;
    const Bounds &    bounds = m_Plan.bounds;
    const int64_t     rows = m_Size.ny + bounds.size.ny - 1;
    const Voxel       low{ m_Corner.x + bounds.low.x, m_Corner.y + bounds.low.y, z };
    const Voxel       first{ std::max<int64_t>(low.x, 0), std::max<int64_t>(low.y, 0), z };
    const int64_t     width = std::min(low.x + m_Size.nx + bounds.size.nx - 1, stage.shape.nx) - first.x;
    const int64_t     height = std::min(low.y + rows, stage.shape.ny) - first.y;
    const Holds       needed = z >= 0 && z < stage.shape.nz && width > 0 && height > 0 ? Holds::Slice : Holds::Boundary;
    if (needed == Holds::Boundary && m_Holds == Holds::Boundary)
    {
      return;
    }
    if (needed == Holds::Boundary || m_Holds == Holds::Nothing) // The margin then lasts from slice to slice.
    {
      m_Plan.kernels.fill(stage, Table(0), rows * m_Pitch);
    }
    if (needed == Holds::Slice)
    {
      const char * input = static_cast<const char *>(stage.input) + IndexOf(stage.shape, first) * m_KeyBytes;
      char *       keys = Table(0) + ((first.y - low.y) * m_Pitch + first.x - low.x) * m_KeyBytes;
      m_Plan.kernels.encode(stage, { input, stage.shape.nx, keys, m_Pitch, width, height });
    }
    m_Holds = needed;

    for (int64_t table = 1; table < static_cast<int64_t>(m_Plan.lengths.size()); ++table)
    {
      const int64_t covered = m_Plan.lengths[table - 1];
      const int64_t length = m_Plan.lengths[table];
      m_Sources.clear();
      for (int64_t step = 0; step < length; step += covered)
      {
        m_Sources.push_back(Table(table - 1) + std::min(step, length - covered) * m_KeyBytes);
      }
      m_Targets.assign(1, { Table(table), /* keep */ false });
      m_Plan.kernels.maximum(m_Sources, m_Targets, rows * m_Pitch);
    }
  }

  void
  Scatter(size_t section, int64_t step)
  {
    m_Targets.clear();
    for (const int64_t plane : m_Plan.sections[section].planes)
    {
      if (step >= plane && step - plane < m_Size.nz)
      {
        m_Targets.push_back({ Result(step - plane), plane > 0 });
      }
    }
    if (!m_Targets.empty())
    {
      m_Plan.kernels.maximum(m_SectionSources[section], m_Targets, m_Size.ny * m_Pitch);
    }
  }

  const Plan & m_Plan;
  int64_t      m_KeyBytes;
  int64_t      m_Pitch;
  int64_t      m_TableBytes;
  int64_t      m_ResultBytes;
  int64_t      m_RingSize;
  Block        m_Scratch;

  std::vector<std::vector<const char *>> m_SectionSources;
  std::vector<const char *>              m_Sources;
  std::vector<RowKernels::Target>        m_Targets;

  Voxel m_Corner;
  Shape m_Size;
  Holds m_Holds = Holds::Nothing; ///< What the tables are made of.
};
} // namespace

void
Run(Cpu cpu, const GreyStage & stage, const Chords & chords)
{
  const Bounds bounds(chords);
  if (SuitsSingleCells(stage.shape, bounds))
  {
    RunSingleCells(cpu, stage, chords);
    return;
  }
  if (IsLineAcrossRows(bounds))
  {
    RunLine(cpu, stage, bounds);
    return;
  }
  const Plan                             plan(stage, chords, cpu.context.Threads());
  std::vector<std::optional<TileFilter>> filters(cpu.context.Threads());
  ParallelFor(cpu.context, plan.tiles.Count(), [&](int64_t tile, int worker) {
    std::optional<TileFilter> & filter = filters[worker];
    (filter ? *filter : filter.emplace(plan)).Run(tile);
  });
}
} // namespace cudaseg::morphology
