// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ray_tracing/labelling/pieces.h"
#include "ray_tracing/superpixels/clusters.h"

/** A cluster need not be connected. Each of its pieces that has the minimum size is a superpixel, and the others are
 * fragments. In each round every fragment joins the neighbour whose cluster is most like its own, until none is left.
 * Texture makes many fragments, so these rules work on the runs themselves, and build no graph. */
namespace cudaseg::ray_tracing
{
struct Fragments
{
  static constexpr uint64_t Undecided = ~uint64_t{};

  Runs       runs; ///< Its sets are the pieces so far.
  uint64_t   minimumSize;
  uint32_t * sizes;   ///< For each run that is a root, its piece's pixels. It is 0 for the others.
  uint64_t * choices; ///< For each root, the least difference in the upper half and that neighbour in the lower.
  uint32_t * open;    ///< A bit at the start of each run that may still be on the border of a fragment.

  template <typename TExecutor>
  CUDASEG_HD uint32_t
  RootOf(uint32_t run) const
  {
    return UnionFind<TExecutor, uint32_t>{ runs.sets }.Find(run);
  }
};

/** Makes each run of a word a piece of its own. */
struct StartFragments
{
  Fragments work;

  CUDASEG_HD void
  operator()(int64_t word) const
  {
    const Runs & runs = work.runs;
    uint32_t     run = runs.before[word];
    Runs::ForStretches(word, runs.changes[word], [&](int32_t begin, int32_t end) {
      if ((runs.starts[word] >> (begin & 31) & 1) != 0)
      {
        work.sizes[run] = static_cast<uint32_t>(end - begin);
        work.choices[run++] = Fragments::Undecided;
      }
    });
    work.open[word] = runs.starts[word];
  }
};

/** Moves the size of each run to its root. Only roots are added to, and only the others are read. */
template <typename TExecutor>
struct GatherSizes
{
  Fragments work;

  CUDASEG_HD void
  operator()(int64_t run) const
  {
    if (const uint32_t root = work.RootOf<TExecutor>(static_cast<uint32_t>(run)); root != run)
    {
      Atomic<TExecutor>::Add(work.sizes + root, work.sizes[run]);
      work.sizes[run] = 0;
    }
  }
};

/** Each run of a word that is still in a fragment offers that fragment the best of the pieces around the run. */
template <typename TExecutor>
struct OfferNeighbours
{
  Fragments work;
  Clusters  all;

  /** Lowers `best` to what the pixel `at` offers a fragment that touches it with a run of `cluster`. */
  CUDASEG_HD void
  Consider(int32_t at, uint32_t cluster, uint32_t root, uint64_t & best) const
  {
    // Two pixels of one cluster that touch are in one piece.
    const uint32_t other = work.runs.picture.owners[at];
    if (other == Hole || other == cluster)
    {
      return;
    }
    const float * a = all.CentreOf(cluster) + Clusters::Coordinates;
    const float * b = all.CentreOf(other) + Clusters::Coordinates;
    float         difference = 0;
    for (int trait = 0; trait < all.traitCount; ++trait)
    {
      difference += Squared(a[trait] - b[trait]);
    }
    if (const uint64_t rank = uint64_t{ portable::BitCast<uint32_t>(difference) } << 32; rank <= best)
    {
      const uint32_t otherRoot = work.RootOf<TExecutor>(work.runs.RunAt(at));
      best = otherRoot != root ? Min(best, rank | otherRoot) : best;
    }
  }

  CUDASEG_HD uint64_t
  BestOffer(int64_t word, int bit, uint32_t root) const
  {
    const Runs &   runs = work.runs;
    const Grid &   grid = runs.picture.grid;
    const auto     first = static_cast<int32_t>(word * 32);
    const uint32_t later = runs.changes[word] & ~BitsThrough(bit);
    const int      end = later != 0 ? LowestBit(later) : 32;
    const uint32_t inside = BitsThrough(end - 1) & ~BitsThrough(bit);
    const uint32_t cluster = runs.picture.owners[first + bit];
    uint64_t       best = Fragments::Undecided;
    Consider(first + bit - 1, cluster, root, best);
    Consider(first + end, cluster, root, best);
    for (int way = 2; way < 2 * grid.Axes(); ++way)
    {
      const int32_t beside = first + grid.Stride(way / 2) * (way % 2 == 0 ? -1 : 1);
      for (uint32_t bits = (runs.changes[beside / 32] & inside) | 1U << bit; bits != 0; bits &= bits - 1)
      {
        Consider(beside + LowestBit(bits), cluster, root, best);
      }
    }
    return best;
  }

  CUDASEG_HD void
  operator()(int64_t word) const
  {
    uint32_t stillOpen = 0;
    for (uint32_t open = work.open[word]; open != 0; open &= open - 1)
    {
      const int      bit = LowestBit(open);
      const uint32_t root = work.RootOf<TExecutor>(work.runs.RunAt(static_cast<int32_t>(word * 32) + bit));
      if (work.sizes[root] >= work.minimumSize)
      {
        continue;
      }
      if (const uint64_t best = BestOffer(word, bit, root); best != Fragments::Undecided)
      {
        Atomic<TExecutor>::Min(work.choices + root, best);
        stillOpen |= 1U << bit;
      }
    }
    work.open[word] = stillOpen;
  }
};

/** Unites a fragment with its choice. All threads that write `lastRound` write the same number. */
template <typename TExecutor>
struct JoinChoice
{
  Fragments  work;
  uint32_t   round;
  uint32_t * lastRound; ///< The last round in which a fragment joined another piece.

  CUDASEG_HD void
  operator()(int64_t run) const
  {
    if (const uint64_t choice = work.choices[run]; choice != Fragments::Undecided)
    {
      UnionFind<TExecutor, uint32_t>{ work.runs.sets }.Unite(static_cast<uint32_t>(run), static_cast<uint32_t>(choice));
      if (Atomic<TExecutor>::Load(lastRound) != round)
      {
        Atomic<TExecutor>::Store(lastRound, round);
      }
    }
  }
};

/** Moves the sizes of a fragment and of its choice to their new root. Several fragments may have chosen one piece, but
 * only one of them gets its size from the exchange. Only roots are added to, and only the others are emptied. */
template <typename TExecutor>
struct CarrySizes
{
  Fragments work;

  CUDASEG_HD void
  operator()(int64_t run) const
  {
    const uint64_t choice = work.choices[run];
    if (choice == Fragments::Undecided)
    {
      return;
    }
    work.choices[run] = Fragments::Undecided;
    const uint32_t root = work.RootOf<TExecutor>(static_cast<uint32_t>(run));
    const auto     carry = [&](uint32_t piece) {
      if (piece != root)
      {
        Atomic<TExecutor>::Add(work.sizes + root, Atomic<TExecutor>::Exchange(work.sizes + piece, 0U));
      }
    };
    carry(static_cast<uint32_t>(run));
    carry(static_cast<uint32_t>(choice));
  }
};

/** Leaves the superpixels in the sets of the `count` runs. Each round at least halves the number of fragments that have
 * a neighbour. `lastRound` is one word of scratch. */
template <typename TExecutor>
void
JoinFragments(TExecutor executor, const Fragments & work, const Clusters & all, int64_t count, uint32_t * lastRound)
{
  // A GPU is given several rounds before the host looks again. Those that follow the last change nothing.
  constexpr uint32_t RoundsAhead = std::is_same_v<TExecutor, Cpu> ? 1 : 5;
  const int64_t      words = work.runs.picture.grid.Words();
  executor.context.Fill(lastRound, 0, sizeof(uint32_t));
  ForEachCostly(executor, "rays: start fragments", words, StartFragments{ work });
  ForEach(executor, "rays: gather sizes", count, GatherSizes<TExecutor>{ work });
  for (uint32_t round = 1;; ++round)
  {
    ForEachCostly(executor, "rays: offer neighbours", words, OfferNeighbours<TExecutor>{ work, all });
    ForEach(executor, "rays: join fragments", count, JoinChoice<TExecutor>{ work, round, lastRound });
    if (round % RoundsAhead == 0 && executor.context.Read(lastRound) != round)
    {
      return;
    }
    ForEach(executor, "rays: carry sizes", count, CarrySizes<TExecutor>{ work });
  }
}
} // namespace cudaseg::ray_tracing
