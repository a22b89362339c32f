// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "primitives/for_each_rare.h"
#include "primitives/portable_math.h"
#include "primitives/union_find.h"
#include "watershed/merging/regions.h"

/** Borůvka's algorithm, in parallel on either back end. Every basin starts as a region. In each round every region
 * finds its lowest pass to another and, if it may cross that, joins the region beyond. The number of regions that can
 * still move at least halves in a round. The forest of the basins, merging to a level and the markers' water levels
 * differ only in which passes a region may cross. */
namespace cudaseg::watershed
{
/** The result, with an entry for each basin. A region is named by one of its basins, which is its root. */
struct Contraction
{
  /** For a basin that was a root when its region moved, the root after that round. For a root, itself. So a chain of
   * links has at most one for each round. */
  uint32_t * links;
  Pass *     taken; ///< The pass that the basin's region crossed, or NoPass for a root.
};

/** The roots on either side of a pass. */
struct alignas(8) PassSides
{
  uint32_t a;
  uint32_t b;
};

/** The four steps of a round, each of which ends before the next begins. */
template <typename TExecutor>
struct ContractionRound
{
  using Shared = Atomic<TExecutor>;

  /** The list is cut into pieces of this length, each of which keeps its live passes at its start. */
  static constexpr int64_t  PieceLength = std::is_same_v<TExecutor, Gpu> ? 1 : 2048;
  static constexpr uint64_t NoOffer = ~uint64_t{};

  Contraction result;
  Pass *      passes;
  int64_t     count;
  uint64_t *  brims; ///< For each root, the height of the highest pass that it may cross. Null sets no limit.
  PassSides * sides;
  uint16_t *  liveCounts; ///< For each piece.
  /** For each root, its lowest pass so far: the upper half of the height, and below that the index in the list. */
  uint64_t * offers;
  uint32_t * targets; ///< For each root, the root beyond its lowest pass, or itself.
  uint32_t * moved;   ///< For each round, whether any region moved.
  int        round;

  /** Rounds are queued before it is known whether they are needed. */
  CUDASEG_HD bool
  IsIdle() const
  {
    return round > 0 && moved[round - 1] == 0;
  }

  CUDASEG_HD bool
  MayCross(uint32_t region, const Pass & pass) const
  {
    return brims == nullptr || pass.height <= brims[region];
  }

  /** Drops the passes that lie inside a region, and those that neither side may cross, since brims only fall. */
  CUDASEG_HD void
  Prune(int64_t piece) const
  {
    const int64_t first = piece * PieceLength;
    const int64_t end = first + (round > 0 ? liveCounts[piece] : portable::Min(count - first, int64_t{ PieceLength }));
    int64_t       live = first;
    for (int64_t i = first; i < end; ++i)
    {
      const Pass      pass = passes[i];
      const PassSides now = round > 0 ? PassSides{ result.links[sides[i].a], result.links[sides[i].b] }
                                      : PassSides{ FirstOf(pass), SecondOf(pass) };
      sides[live] = now;
      if constexpr (PieceLength > 1)
      {
        passes[live] = pass;
      }
      live += static_cast<int>(now.a != now.b) &
              (static_cast<int>(MayCross(now.a, pass)) | static_cast<int>(MayCross(now.b, pass)));
    }
    liveCounts[piece] = static_cast<uint16_t>(live - first);
  }

  CUDASEG_HD void
  Offer(int64_t piece) const
  {
    for (int64_t i = piece * PieceLength, end = i + liveCounts[piece]; i < end; ++i)
    {
      OfferTo(sides[i].a, i);
      OfferTo(sides[i].b, i);
    }
  }

  CUDASEG_HD void
  OfferTo(uint32_t region, int64_t index) const
  {
    const Pass &   pass = passes[index];
    const uint64_t offer = pass.height >> 32 << 32 | static_cast<uint64_t>(index);
    for (uint64_t seen = Shared::Load(offers + region); offer >> 32 <= seen >> 32 && MayCross(region, pass);)
    {
      if (offer >> 32 == seen >> 32 && seen != NoOffer && !(pass < passes[static_cast<uint32_t>(seen)]))
      {
        return;
      }
      const uint64_t before = Shared::CompareAndSwap(offers + region, seen, offer);
      if (before == seen)
      {
        return;
      }
      seen = before;
    }
  }

  /** Points a root that has an offer at the region beyond it. If two would cross the same pass, the lesser stays. The
   * list may have a pass several times, so they need not have the same index. */
  CUDASEG_HD void
  Choose(uint32_t region) const
  {
    const auto     index = static_cast<uint32_t>(offers[region]);
    const uint32_t other = sides[index].a ^ sides[index].b ^ region;
    if (region > other || offers[other] == NoOffer ||
        passes[static_cast<uint32_t>(offers[other])].basins != passes[index].basins)
    {
      targets[region] = other;
      result.taken[region] = passes[index];
    }
    if (Shared::Load(moved + round) == 0)
    {
      Shared::Store(moved + round, 1U);
    }
  }

  /** Links a root that had an offer to its new root, whose brim is the lowest of its parts'. */
  CUDASEG_HD void
  Join(uint32_t region) const
  {
    const uint32_t root = FollowLinks<TExecutor>(targets, region);
    result.links[region] = root;
    offers[region] = NoOffer;
    if (brims != nullptr && root != region && brims[region] < Shared::Load(brims + root))
    {
      Shared::Min(brims + root, brims[region]);
    }
  }
};

/** The memory that Contract takes for each pass, with the pass itself. */
inline constexpr int64_t ContractedPassBytes = sizeof(Pass) + sizeof(PassSides) + sizeof(uint16_t);

/** Runs rounds until no region moves. It overwrites `passes`, of which there are fewer than 2^32. They may repeat, and
 * may be NoPass. `brims` may be null, and otherwise is as ContractionRound says. */
template <typename TExecutor>
void
Contract(TExecutor executor, Pass * passes, int64_t count, int64_t nodes, uint64_t * brims, const Contraction & result)
{
  using Round = ContractionRound<TExecutor>;
  constexpr int           MostRounds = 64;
  constexpr int           RoundsPerCheck = std::is_same_v<TExecutor, Gpu> ? 6 : 1;
  Context &               context = executor.context;
  const int64_t           pieces = DivideUp(count, Round::PieceLength);
  const Buffer<PassSides> sides(context, count);
  const Buffer<uint16_t>  liveCounts(context, pieces);
  const Buffer<uint64_t>  offers(context, nodes);
  const Buffer<uint32_t>  targets(context, nodes);
  Buffer<uint32_t>        moved(context, MostRounds);
  moved.Zero();
  Round now{ result,        passes,         count,        brims, sides.Data(), liveCounts.Data(),
             offers.Data(), targets.Data(), moved.Data(), 0 };
  ForEach(executor, "watershed: start regions", nodes, [=] CUDASEG_LAMBDA(int64_t i) {
    result.links[i] = now.targets[i] = static_cast<uint32_t>(i);
    result.taken[i] = NoPass();
    now.offers[i] = Round::NoOffer;
  });
  const uint64_t * offerOf = offers.Data();
  const auto       hasOffer = [=] CUDASEG_LAMBDA(int64_t i) { return offerOf[i] != Round::NoOffer; };
  for (; now.round % RoundsPerCheck != 0 || now.round == 0 || context.Read(now.moved + now.round - 1) != 0; ++now.round)
  {
    ForEachCostly<2>(executor, "watershed: prune passes", pieces, [=] CUDASEG_LAMBDA(int64_t piece) {
      if (!now.IsIdle())
      {
        now.Prune(piece);
      }
    });
    ForEachCostly<2>(
      executor, "watershed: offer passes", pieces, [=] CUDASEG_LAMBDA(int64_t piece) { now.Offer(piece); });
    ForEachRare<4096>(executor, "watershed: choose passes", 0, nodes, hasOffer, [=] CUDASEG_LAMBDA(int64_t i) {
      now.Choose(static_cast<uint32_t>(i));
    });
    ForEachRare<4096>(executor, "watershed: join regions", 0, nodes, hasOffer, [=] CUDASEG_LAMBDA(int64_t i) {
      now.Join(static_cast<uint32_t>(i));
    });
  }
}
} // namespace cudaseg::watershed
