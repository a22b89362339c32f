// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "watershed/merging/regions.h"

/** Spreading gives each node of a graph the least value that can reach it, where a value that crosses a pass is raised
 * to the height of the pass. From the heights of markers, that gives each basin's water level. If all passes have the
 * height 0, it gives the least value in each connected component. */
namespace cudaseg::watershed
{
/** A forest with the same lowest paths as a graph. Each link is a Pass from a node to its parent, and comes after the
 * links of that node's children. */
class SpreadingForest
{
public:
  /** The passes come lowest first. A node that `isOpen` only ever gets a parent that is open too. */
  SpreadingForest(size_t nodes, const std::vector<Pass> & passes, const std::vector<uint8_t> & isOpen = {})
  {
    Regions regions(nodes);
    links.reserve(std::min(nodes, passes.size()));
    for (const Pass & pass : passes)
    {
      if (auto [parent, child] = regions.Sides(pass); parent != child)
      {
        if (!isOpen.empty() && isOpen[child] > isOpen[parent])
        {
          std::swap(parent, child);
        }
        regions.Attach(child, parent);
        links.push_back(PassOf(child, parent, pass.height));
      }
    }
  }

  explicit SpreadingForest(std::vector<Pass> stored)
    : links(std::move(stored))
  {}

  /** The first half of spreading, after which each root has its final value. */
  void
  SpreadUp(std::vector<uint64_t> & values) const
  {
    for (const Pass & link : links)
    {
      Offer(values[FirstOf(link)], link, values[SecondOf(link)]);
    }
  }

  void
  SpreadDown(std::vector<uint64_t> & values) const
  {
    std::for_each(links.rbegin(), links.rend(), [&](const Pass & link) {
      Offer(values[SecondOf(link)], link, values[FirstOf(link)]);
    });
  }

  std::vector<Pass> links;

private:
  static void
  Offer(uint64_t value, const Pass & link, uint64_t & target)
  {
    target = std::min(target, std::max(value, link.height));
  }
};
} // namespace cudaseg::watershed
