// SPDX-License-Identifier: Apache-2.0

#include "scoring/matching.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>
#include <random>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

namespace cudaseg::app
{
namespace
{

struct Link
{
  std::size_t  column;
  std::int64_t cost;
};

/** The order in which rows are assigned, which changes only the time. Rows with many links come last, so that searches
 * seldom pass through them. The others are shuffled, which leaves free columns scattered near every row. */
std::vector<std::size_t>
OrderOfRows(const std::vector<std::vector<Link>> & rows)
{
  constexpr std::size_t    ManyLinks = 64;
  std::vector<std::size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937_64(rows.size()));
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return rows[a].size() / ManyLinks < rows[b].size() / ManyLinks;
  });
  return order;
}

/** Munkres' assignment, by shortest augmenting paths over the links alone, so that it serves a whole slide. Each row
 * must have a column that no other row links to. Returns each row's column. */
std::vector<std::size_t>
Assign(const std::vector<std::vector<Link>> & rows, std::size_t columns)
{
  constexpr auto None = std::numeric_limits<std::size_t>::max();
  struct Column
  {
    std::int64_t price = 0;
    std::size_t  row = None;
    std::int64_t cost = 0; /**< Of the link to that row. */
    // Of the search for row `settledFor`:
    std::size_t  settledFor = None;
    std::int64_t distance = 0;
    std::size_t  from = None;
    std::int64_t fromCost = 0;
  };
  /** Many steps have the same distance. Of those a free column comes first, because it ends the search, and then the
   * one that was reached first, so that the search stays near its row. */
  struct Step
  {
    std::int64_t distance;
    bool         isTaken;
    std::size_t  number;
    std::size_t  row;
    Link         link;

    bool
    operator>(const Step & other) const
    {
      return std::tie(distance, isTaken, number) > std::tie(other.distance, other.isTaken, other.number);
    }
  };
  std::vector<Column>      state(columns);
  std::vector<std::size_t> chosen(rows.size(), None);
  for (const std::size_t start : OrderOfRows(rows))
  {
    std::priority_queue<Step, std::vector<Step>, std::greater<>> queue;
    std::vector<std::size_t>                                     settled;
    std::size_t                                                  steps = 0;
    std::int64_t                                                 nearestFree = std::numeric_limits<std::int64_t>::max();
    const auto                                                   leave = [&](std::size_t row, std::int64_t distance) {
      for (const Link & link : rows[row])
      {
        const Column & column = state[link.column];
        if (const std::int64_t reached = distance + link.cost - column.price;
            reached < nearestFree && column.settledFor != start)
        {
          nearestFree = column.row == None ? reached : nearestFree;
          queue.push({ reached, column.row != None, steps++, row, link });
        }
      }
    };
    leave(start, 0);
    while (settled.empty() || state[settled.back()].row != None)
    {
      const Step step = queue.top();
      queue.pop();
      if (Column & column = state[step.link.column]; column.settledFor != start)
      {
        column = { column.price, column.row, column.cost, start, step.distance, step.row, step.link.cost };
        settled.push_back(step.link.column);
        if (column.row != None)
        {
          leave(column.row, step.distance - (column.cost - column.price));
        }
      }
    }
    const std::int64_t length = state[settled.back()].distance;
    for (const std::size_t index : settled)
    {
      state[index].price += state[index].distance - length;
    }
    for (std::size_t index = settled.back(); index != None;)
    {
      Column & column = state[index];
      column.row = column.from;
      column.cost = column.fromCost;
      std::swap(chosen[column.row], index);
    }
  }
  return chosen;
}

} // namespace

Agreement
Compare(const Overlaps & overlaps)
{
  // A pair more is worth less than a pixel more, along any path that a tie could take.
  constexpr std::int64_t PixelWorth = 1 << 16;

  // Each true object is a row, and each found one a column. The overlaps come in the order of their true labels.
  std::vector<std::vector<Link>>                 rows;
  std::vector<std::uint64_t>                     trueAreas;
  std::vector<std::uint64_t>                     foundAreas;
  std::unordered_map<std::uint64_t, std::size_t> columnOf;
  std::uint64_t                                  lastTruth = 0;
  for (const auto & [labels, pixels] : overlaps)
  {
    const auto [truth, found] = labels;
    if (truth != std::exchange(lastTruth, truth))
    {
      rows.emplace_back();
      trueAreas.push_back(0);
    }
    if (truth != 0)
    {
      trueAreas.back() += pixels;
    }
    if (found != 0)
    {
      const std::size_t column = columnOf.try_emplace(found, columnOf.size()).first->second;
      foundAreas.resize(columnOf.size());
      foundAreas[column] += pixels;
      if (truth != 0)
      {
        rows.back().push_back({ column, -static_cast<std::int64_t>(pixels) * PixelWorth - 1 });
      }
    }
  }
  const std::size_t columns = foundAreas.size();
  Agreement         agreement{ rows.size(), columns };
  if (rows.empty() && columns == 0)
  {
    return agreement;
  }

  double hits = 0;
  double shares = 0;
  for (std::size_t row = 0; row < rows.size(); ++row)
  {
    for (const Link & link : rows[row])
    {
      const auto pixels = static_cast<std::uint64_t>(-link.cost / PixelWorth);
      if (const std::uint64_t united = trueAreas[row] + foundAreas[link.column] - pixels; 2 * pixels > united)
      {
        ++hits;
        shares += static_cast<double>(pixels) / static_cast<double>(united);
      }
    }
    rows[row].push_back({ columns + row, 0 }); // Staying single.
  }
  double pairs = 0;
  for (const std::size_t column : Assign(rows, columns + rows.size()))
  {
    pairs += column < columns ? 1 : 0;
  }
  const auto objects = static_cast<double>(rows.size() + columns);
  agreement.munkres = 2 * pairs / objects;
  agreement.f1 = 2 * hits / objects;
  agreement.quality = 2 * shares / objects;
  return agreement;
}

} // namespace cudaseg::app
