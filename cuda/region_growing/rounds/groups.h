// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "primitives/work_list.h"
#include "region_growing/streaming/halo_dependence.h"

/** After matching, each node that moves points at another. A group is all the nodes whose pointers end at one, its top.
 * The passes here merge each group in an order that depends only on its members' first pixels. */
namespace cudaseg::region_growing
{
/** One thread merges a group in which up to so many nodes move. A larger one is merged in stages. */
inline constexpr uint32_t MostMoversInTurn = 64;

/** Each stage merges the members whose first pixels differ in only so many more of their lowest bits. */
inline constexpr int BitsInStage = 5;

struct Groups
{
  Round     round;
  uint8_t * haloDependence;

  CUDASEG_HD uint32_t
  TopOf(uint32_t node) const
  {
    while ((round.graph.parents[node] & None) != node)
    {
      node = round.graph.parents[node] & None;
    }
    return node;
  }

  /** Adds a node to the chain of members at a top, and says whether it is the first. */
  template <typename TExecutor>
  CUDASEG_HD bool
  Gather(uint32_t node, uint32_t top) const
  {
    round.links[node] = Atomic<TExecutor>::Exchange(round.firstMembers + top, node);
    return round.links[node] == None;
  }

  CUDASEG_HD bool
  IsLarge(uint32_t top) const
  {
    uint32_t count = 0;
    for (uint32_t member = round.firstMembers[top]; member != None && count <= MostMoversInTurn;
         member = round.links[member])
    {
      ++count;
    }
    return count > MostMoversInTurn;
  }

  /** Merges a top and its chain in the order of their nodes, and returns the first. They arrive in any order, and the
   * sums must not depend on that. */
  template <typename TExecutor, int TBands>
  CUDASEG_HD uint32_t
  Merge(uint32_t top) const
  {
    uint32_t * links = round.links;
    uint32_t   root = top;
    links[top] = None;
    for (uint32_t member = round.firstMembers[top], next = 0; member != None; member = next)
    {
      next = links[member];
      if (member < root)
      {
        links[member] = root;
        root = member;
        continue;
      }
      uint32_t before = root;
      while (links[before] < member)
      {
        before = links[before];
      }
      links[member] = links[before];
      links[before] = member;
    }
    round.firstMembers[top] = None;
    const Graph & graph = round.graph;
    const Model   model = graph.KnownModel<TBands>();
    graph.WithRecord<TExecutor, TBands, true>(root, [&](Segment & whole) {
      for (uint32_t member = links[root]; member != None; member = links[member])
      {
        graph.WithRecord<TExecutor, TBands, false>(member, [&](const Segment & part) { model.Absorb(whole, part); });
        graph.parents[member] = root;
        InheritHaloDependence(haloDependence, root, member);
      }
    });
    round.graph.parents[root] = root;
    return root;
  }

  CUDASEG_HD void
  MarkChanged(uint32_t root) const
  {
    round.graph.parents[root] = root | Flag;
    round.choices[root] = Round::NoChoice();
  }
};

/** Lists the top of each group. */
template <typename TExecutor>
void
GatherAll(TExecutor executor, const Groups & groups, const WorkList & movers, int64_t most, const WorkList & tops)
{
  ForEachListed(
    executor, "growing: gather", movers, most, tops, [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> & append) {
      const uint32_t top = groups.TopOf(movers.items[i]);
      append.If(groups.Gather<TExecutor>(movers.items[i], top), top);
    });
}

/** Replaces each top on the list by its merged node. A large group is left as it is, and its top is appended to
 * `large`. */
template <int TBands, typename TExecutor>
void
MergeAll(TExecutor executor, const Groups & groups, const WorkList & tops, int64_t most, const WorkList & large)
{
  const int64_t recordBytes = std::min<int64_t>(groups.round.graph.model.RecordDoubles() * sizeof(double), 256);
  ForEachListed(
    executor,
    "growing: merge",
    tops,
    most,
    large,
    [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> & append) {
      if (groups.IsLarge(tops.items[i]))
      {
        append(tops.items[i]);
        return;
      }
      tops.items[i] = groups.Merge<TExecutor, TBands>(tops.items[i]);
      groups.MarkChanged(tops.items[i]);
    },
    [&](int64_t i, bool soon) {
      const uint32_t top = tops.items[i];
      const uint32_t node = soon ? groups.round.firstMembers[top] : top;
      Prefetch(groups.round.firstMembers + top);
      Prefetch(groups.round.links + node);
      Prefetch(&groups.round.graph[node], recordBytes);
    });
}

/** Merges the groups that MergeAll has left. `members` are all the round's movers, and the tops of those groups. While
 * it runs, a member's choice holds its top, or is NoChoice if its group is done, and `slots` has any slot that it owns.
 */
template <typename TExecutor>
void
MergeLargeGroups(TExecutor executor, const Groups & groups, const uint32_t * members, int64_t count, int64_t pixels)
{
  const Round            round = groups.round;
  const Graph            graph = round.graph;
  const Buffer<uint32_t> slotBuffer(executor.context, count);
  uint32_t * const       slots = slotBuffer.Data();
  ForEach(executor, "growing: find large groups", count, [=] CUDASEG_LAMBDA(int64_t i) {
    const uint32_t top = groups.TopOf(members[i]);
    round.choices[members[i]] = round.firstMembers[top] != None ? top : Round::NoChoice();
  });
  ForEach(executor, "growing: part large groups", count, [=] CUDASEG_LAMBDA(int64_t i) {
    if (const uint32_t member = members[i]; round.choices[member] != Round::NoChoice())
    {
      graph.parents[member] = member;
      round.firstMembers[member] = None;
    }
  });
  for (int bits = BitsInStage; pixels >> (bits - BitsInStage) > 0; bits += BitsInStage)
  {
    ForEach(executor, "growing: gather a stage", count, [=] CUDASEG_LAMBDA(int64_t i) {
      const uint32_t member = members[i];
      const uint64_t top = round.choices[member];
      slots[i] = FirstItems::Empty;
      if (top == Round::NoChoice() || graph.parents[member] != member)
      {
        return;
      }
      const auto placeOf = [&](uint32_t node) {
        return static_cast<uint32_t>(uint64_t{ graph.FirstPixel(node) } >> bits);
      };
      const auto isAlike = [&](uint32_t other) {
        return round.choices[other] == top && placeOf(other) == placeOf(member);
      };
      FirstItems table = round.table;
      table.scale = 0; // The keys say nothing about a good place, so they all move on to random ones.
      uint32_t slot = 0;
      if (const uint32_t first =
            table.Find<TExecutor>(static_cast<uint32_t>(top), placeOf(member), member, isAlike, slot);
          first != member)
      {
        groups.Gather<TExecutor>(member, first);
        return;
      }
      slots[i] = slot;
    });
    ForEach(executor, "growing: merge a stage", count, [=] CUDASEG_LAMBDA(int64_t i) {
      if (slots[i] != FirstItems::Empty)
      {
        round.table.slots[slots[i]] = FirstItems::Empty;
        groups.Merge<TExecutor, 0>(members[i]);
      }
    });
  }
  ForEach(executor, "growing: find merged nodes", count, [=] CUDASEG_LAMBDA(int64_t i) {
    slots[i] = groups.TopOf(members[i]);
  });
  ForEach(executor, "growing: end large groups", count, [=] CUDASEG_LAMBDA(int64_t i) {
    graph.parents[members[i]] = slots[i];
    if (slots[i] == members[i])
    {
      groups.MarkChanged(members[i]);
    }
  });
}

/** Measures the merged nodes once their perimeters are right, and takes the Flag off. `tops` has a node of each group.
 */
template <int TBands, typename TExecutor>
void
SettleAll(TExecutor executor, const Graph & graph, const uint32_t * tops, int64_t count)
{
  ForEachAppending(
    executor,
    "growing: settle",
    count,
    {},
    [=] CUDASEG_LAMBDA(int64_t i, Appender<TExecutor> &) {
      const uint32_t root = graph.parents[tops[i]] & None;
      double         heterogeneity = 0;
      graph.WithRecord<TExecutor, TBands, false>(
        root, [&](const Segment & segment) { heterogeneity = graph.KnownModel<TBands>().Heterogeneity(segment); });
      graph[root].heterogeneity = heterogeneity;
      graph.parents[root] = root;
    },
    [&](int64_t i, bool soon) {
      soon ? Prefetch(graph.parents + tops[i]) : Prefetch(&graph[tops[i]], sizeof(WholeRecord<4>));
    });
}
} // namespace cudaseg::region_growing
