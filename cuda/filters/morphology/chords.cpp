// SPDX-License-Identifier: Apache-2.0
#include "filters/morphology/chords.h"

#include <algorithm>
#include <functional>

namespace cudaseg::morphology
{
namespace
{
constexpr int64_t PointsPerSparseLine = 16;

Voxel
Along(int axis, int64_t step)
{
  return { axis == 0 ? step : 0, axis == 1 ? step : 0, axis == 2 ? step : 0 };
}

/** Each stage looks one way only, so that none needs what an earlier one would have written beyond the image. */
void
AddHalfLine(std::vector<Chords> & stages, int axis, int64_t reach, int direction)
{
  for (int64_t covered = 1; covered <= reach;)
  {
    const int64_t target = std::min(covered * PointsPerSparseLine, reach + 1);
    Chords &      stage = stages.emplace_back();
    for (int64_t step = 0; step < target; step += covered)
    {
      stage.push_back({ Along(axis, direction * std::min(step, target - covered)), 1 });
    }
    if (direction < 0)
    {
      std::reverse(stage.begin(), stage.end());
    }
    covered = target;
  }
}

void
AddLine(std::vector<Chords> & stages, int axis, int64_t low, int64_t length, int64_t longest)
{
  if (length > longest && low <= 0 && low + length > 0)
  {
    AddHalfLine(stages, axis, low + length - 1, 1);
    AddHalfLine(stages, axis, -low, -1);
  }
  else if (length > 1 || low != 0)
  {
    Chords & stage = stages.emplace_back();
    for (int64_t step = 0; step < (axis == 0 ? 1 : length); ++step)
    {
      stage.push_back({ Along(axis, low + step), axis == 0 ? length : 1 });
    }
  }
}
} // namespace

Chords
ChordsOf(const StructuringElement & element, bool reflect)
{
  const Shape & size = element.size;
  const auto    count = static_cast<int64_t>(element.cells.size());
  const auto    isSide = [&](int64_t side) { return side % 2 == 1 && side <= count; };
  if (!isSide(size.nx) || !isSide(size.ny) || !isSide(size.nz) || count % size.nx != 0 ||
      count / size.nx % size.ny != 0 || count / size.nx / size.ny != size.nz)
  {
    throw Error(ErrorKind::InvalidInput, "a structuring element needs odd sides and one value for each cell");
  }
  Chords chords;
  for (int64_t row = 0; row < size.Rows(); ++row)
  {
    const auto isSet = [&](int64_t x) {
      return x < size.nx && element.cells[reflect ? count - 1 - row * size.nx - x : row * size.nx + x] != 0;
    };
    for (int64_t x = 0; x < size.nx; ++x)
    {
      const int64_t first = x;
      while (isSet(x))
      {
        ++x;
      }
      if (x > first)
      {
        chords.push_back(
          { { first - size.nx / 2, row % size.ny - size.ny / 2, row / size.ny - size.nz / 2 }, x - first });
      }
    }
  }
  return chords;
}

Bounds::Bounds(const Chords & chords)
  : low(chords.empty() ? Voxel{} : chords[0].first)
{
  Voxel high = low;
  for (const auto & [first, length] : chords)
  {
    low = { std::min(low.x, first.x), std::min(low.y, first.y), std::min(low.z, first.z) };
    high = { std::max(high.x, first.x + length - 1), std::max(high.y, first.y), std::max(high.z, first.z) };
    cells += length;
  }
  size = { high.x - low.x + 1, high.y - low.y + 1, high.z - low.z + 1 };
}

std::vector<Section>
SectionsOf(const Chords & chords, const Bounds & bounds)
{
  std::vector<Chords> planes(bounds.size.nz);
  for (const auto & [first, length] : chords)
  {
    planes[first.z - bounds.low.z].push_back({ { first.x - bounds.low.x, first.y - bounds.low.y, 0 }, length });
  }
  const auto same = [](const Chord & a, const Chord & b) {
    return a.first.x == b.first.x && a.first.y == b.first.y && a.length == b.length;
  };
  std::vector<Section> sections;
  for (int64_t z = 0; z < bounds.size.nz; ++z)
  {
    const auto twin = std::find_if(sections.begin(), sections.end(), [&](const Section & section) {
      return std::equal(section.chords.begin(), section.chords.end(), planes[z].begin(), planes[z].end(), same);
    });
    if (twin != sections.end())
    {
      twin->planes.push_back(z);
    }
    else if (!planes[z].empty())
    {
      sections.push_back({ planes[z], { z } });
    }
  }
  return sections;
}

std::vector<Chords>
StagesOf(const Chords & chords, const StageLimits & limits)
{
  const Bounds bounds(chords);
  if (!bounds.IsFull() || std::max({ bounds.size.nx, bounds.size.ny, bounds.size.nz }) <= limits.box)
  {
    return { chords };
  }
  std::vector<Chords> stages;
  AddLine(stages, 0, bounds.low.x, bounds.size.nx, limits.line);
  AddLine(stages, 1, bounds.low.y, bounds.size.ny, limits.line);
  AddLine(stages, 2, bounds.low.z, bounds.size.nz, limits.line);
  return stages;
}

std::vector<Chords>
PiecesOf(const Chords & chords, int64_t side)
{
  const Bounds        bounds(chords);
  const auto          evenly = [&](int64_t size) { return DivideUp(size, DivideUp(size, side)); };
  const Shape         cell{ evenly(bounds.size.nx), evenly(bounds.size.ny), evenly(bounds.size.nz) };
  const Shape         grid{ DivideUp(bounds.size.nx, cell.nx),
                            DivideUp(bounds.size.ny, cell.ny),
                            DivideUp(bounds.size.nz, cell.nz) };
  std::vector<Chords> pieces(grid.Count());
  for (Chord rest : chords)
  {
    while (rest.length > 0)
    {
      const Voxel   at{ rest.first.x - bounds.low.x, rest.first.y - bounds.low.y, rest.first.z - bounds.low.z };
      const int64_t length = std::min(rest.length, cell.nx - at.x % cell.nx);
      pieces[IndexOf(grid, { at.x / cell.nx, at.y / cell.ny, at.z / cell.nz })].push_back({ rest.first, length });
      rest.first.x += length;
      rest.length -= length;
    }
  }
  pieces.erase(std::remove_if(pieces.begin(), pieces.end(), std::mem_fn(&Chords::empty)), pieces.end());
  return pieces;
}
} // namespace cudaseg::morphology
