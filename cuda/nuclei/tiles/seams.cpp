// SPDX-License-Identifier: Apache-2.0

#include "nuclei/tiles/seams.h"

#include "nuclei/tiles/overlaps.h"

#include <iterator>

namespace cudaseg::nuclei
{
namespace
{
/** Whether one's ellipse holds the other's centre. */
bool
Holds(const Record & one, const Record & other)
{
  const int64_t a = one.mean + one.stretch;
  const int64_t b = one.shear;
  const int64_t c = one.mean - one.stretch;
  const int64_t dx = other.x - one.x;
  const int64_t dy = other.y - one.y;
  const int64_t u = c * dx - b * dy;
  const int64_t v = a * dy - b * dx;
  return u * u + v * v < (a * c - b * b) * (a * c - b * b);
}
} // namespace

bool
IsCentredIn(const Record & record, const Box & box)
{
  return record.x >= box.x * Steps && record.x < box.Right() * Steps && record.y >= box.y * Steps &&
         record.y < box.Bottom() * Steps;
}

void
CropToTile(const Box & tile, std::vector<Record> & found)
{
  found.erase(std::remove_if(
                found.begin(), found.end(), [&](const Record & r) { return !IsCentredIn(r, tile.Grown(SeamMargin)); }),
              found.end());
}

void
Join(const Box & tile, const std::vector<Record> & found, std::vector<Record> & earlier)
{
  constexpr int64_t   Range = SeamMargin + Reach;
  std::vector<Record> neighbours;
  if (!found.empty())
  {
    std::copy_if(earlier.begin(), earlier.end(), std::back_inserter(neighbours), [&](const Record & r) {
      return IsCentredIn(r, tile.Grown(Range));
    });
  }
  for (const Record & record : found)
  {
    const auto isSame = [&](const Record & other) {
      return std::max(std::abs(record.x - other.x), std::abs(record.y - other.y)) < 2 * (record.mean + other.mean) &&
             (Holds(record, other) || Holds(other, record) || OverlapTooMuch(record, other));
    };
    if (IsCentredIn(record, tile.Grown(-Range)) || std::none_of(neighbours.begin(), neighbours.end(), isSame))
    {
      earlier.push_back(record);
    }
  }
}
} // namespace cudaseg::nuclei
