// SPDX-License-Identifier: Apache-2.0

#include "scoring/matching.h"

#include <limits>
#include <queue>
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
  using Step = std::tuple<std::int64_t, std::size_t, std::size_t, std::int64_t>; // Distance, column, row and cost.
  std::vector<Column>      state(columns);
  std::vector<std::size_t> chosen(rows.size(), None);
  for (std::size_t start = 0; start < rows.size(); ++start)
  {
    std::priority_queue<Step, std::vector<Step>, std::greater<>> queue;
    std::vector<std::size_t>                                     settled;
    const auto                                                   leave = [&](std::size_t row, std::int64_t distance) {
      for (const auto & [column, cost] : rows[row])
      {
        queue.emplace(distance + cost - state[column].price, column, row, cost);
      }
    };
    leave(start, 0);
    while (settled.empty() || state[settled.back()].row != None)
    {
      const auto [distance, index, row, cost] = queue.top();
      queue.pop();
      if (Column & column = state[index]; column.settledFor != start)
      {
        column = { column.price, column.row, column.cost, start, distance, row, cost };
        settled.push_back(index);
        if (column.row != None)
        {
          leave(column.row, distance - (column.cost - column.price));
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

struct Object
{
  std::size_t   index = 0;
  std::uint64_t area = 0;
};

} // namespace

Agreement
Compare(const Overlaps & overlaps)
{
  std::map<std::uint64_t, Object> truths;
  std::map<std::uint64_t, Object> finds;
  for (const auto & [labels, pixels] : overlaps)
  {
    for (const auto & [objects, label] : { std::pair(&truths, labels.first), std::pair(&finds, labels.second) })
    {
      if (label != 0)
      {
        objects->try_emplace(label, Object{ objects->size() }).first->second.area += pixels;
      }
    }
  }
  Agreement agreement{ truths.size(), finds.size() };
  if (truths.empty() && finds.empty())
  {
    return agreement;
  }

  // A pair more is worth less than a pixel more, along any path that a tie could take.
  constexpr std::int64_t         PixelWorth = 1 << 16;
  std::vector<std::vector<Link>> rows(truths.size());
  double                         hits = 0;
  double                         shares = 0;
  for (const auto & [labels, pixels] : overlaps)
  {
    if (labels.first == 0 || labels.second == 0)
    {
      continue;
    }
    const Object & truth = truths[labels.first];
    const Object & find = finds[labels.second];
    rows[truth.index].push_back({ find.index, -static_cast<std::int64_t>(pixels) * PixelWorth - 1 });
    if (const std::uint64_t united = truth.area + find.area - pixels; 2 * pixels > united)
    {
      ++hits;
      shares += static_cast<double>(pixels) / static_cast<double>(united);
    }
  }
  for (std::size_t row = 0; row < rows.size(); ++row)
  {
    rows[row].push_back({ finds.size() + row, 0 }); // Staying single.
  }
  double pairs = 0;
  for (const std::size_t column : Assign(rows, finds.size() + rows.size()))
  {
    pairs += column < finds.size() ? 1 : 0;
  }
  const auto objects = static_cast<double>(truths.size() + finds.size());
  agreement.munkres = 2 * pairs / objects;
  agreement.f1 = 2 * hits / objects;
  agreement.quality = 2 * shares / objects;
  return agreement;
}

} // namespace cudaseg::app
