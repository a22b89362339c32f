// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "primitives/bits.h"
#include "primitives/union_find.h"
#include "ray_tracing/net/packet.h"

/** The end of the second stage. Once every ray has made its claims, these rules walk the paths again and link the seeds
 * into the net. docs/internals/proofs.md shows why the order of the threads does not matter. */
namespace cudaseg::ray_tracing
{
enum class Verdict
{
  Link,
  BeyondLinkLimit, ///< The seeds are similar, but lie in different blocks of the link limit.
  Unlike,          ///< They differ too much to link, but the ray goes on.
  Clash            ///< They differ so much that the ray ends.
};

/** Compares two seeds whose rays meet. The verdict is the same both ways round. */
CUDASEG_HD inline Verdict
CompareSeeds(const Net & net, uint32_t a, uint32_t b)
{
  const float * first = net.MeansOf(a);
  const float * second = net.MeansOf(b);
  float         difference = 0;
  for (int c = 0; c < net.picture.channels; ++c)
  {
    difference += Squared(first[c] - second[c]);
  }
  const float texture = Min(net.seeds[a].texture, net.seeds[b].texture);
  if (difference > Squared(net.limits.link.At(texture)))
  {
    return difference > Squared(net.limits.clash.At(texture)) ? Verdict::Clash : Verdict::Unlike;
  }
  if (net.picture.inverseDepth != nullptr)
  {
    const float x = static_cast<float>(net.seeds[a].x + net.seeds[b].x) * 0.5F;
    const float y = static_cast<float>(net.seeds[a].y + net.seeds[b].y) * 0.5F;
    const float one = net.PlaneAt(a, x, y);
    const float other = net.PlaneAt(b, x, y);
    if (Squared(one - other) > Squared(0.5F * net.limits.PlaneTolerance(Min(one, other))))
    {
      return Verdict::Unlike;
    }
  }
  if (const int32_t side = net.linkLimit; side != 0)
  {
    const Grid::Point p = net.picture.grid.CellOf(static_cast<int32_t>(a));
    const Grid::Point q = net.picture.grid.CellOf(static_cast<int32_t>(b));
    if (p.x / side != q.x / side || p.y / side != q.y / side || p.z / side != q.z / side)
    {
      return Verdict::BeyondLinkLimit;
    }
  }
  return Verdict::Link;
}

/** Links two seeds if they agree. Returns false if they clash. */
template <typename TExecutor>
CUDASEG_HD bool
LinkIfAlike(const Net & net, uint32_t a, uint32_t b)
{
  const Verdict verdict = CompareSeeds(net, a, b);
  if (verdict == Verdict::Link)
  {
    UnionFind<TExecutor, uint32_t>{ net.sets }.Unite(a, b);
  }
  if (net.unlimitedSets != nullptr && (verdict == Verdict::Link || verdict == Verdict::BeyondLinkLimit))
  {
    UnionFind<TExecutor, uint32_t>{ net.unlimitedSets }.Unite(a, b);
  }
  return verdict != Verdict::Clash;
}

/** Calls `visit(step, at)` for each pixel that a ray moved to, until it returns false. */
template <typename TVisit>
CUDASEG_HD void
Walk(const Net & net, uint32_t seed, int ray, const TVisit & visit)
{
  const uint8_t * moves = net.PathsOf(seed) + ray;
  int32_t         at = net.seeds[seed].at;
  for (int32_t step = 1; step <= net.picture.grid.steps; ++step, moves += RaysPerSeed)
  {
    at += OffsetOf(net.picture.grid, *moves);
    if (*moves != 0 && !visit(step, at))
    {
      return;
    }
  }
}

/** Fits a seed's plane, from the mean slopes and the mean inverse depth along its rays. */
struct FitSeedPlane
{
  Net net;

  CUDASEG_HD void
  operator()(int64_t number) const
  {
    const auto seed = static_cast<uint32_t>(number);
    Seed &     own = net.seeds[seed];
    if (!own.IsPlaced())
    {
      return;
    }
    const int32_t * inverseDepth = net.picture.inverseDepth;
    int32_t         count = 1;
    int32_t         sum = inverseDepth[own.at];
    int32_t         sumX = 0;
    int32_t         sumY = 0;
    for (int ray = 0; ray < RaysPerSeed; ++ray)
    {
      int32_t x = 0;
      int32_t y = 0;
      int32_t last = own.at;
      Walk(net, seed, ray, [&](int32_t, int32_t at) {
        (at - last == 1 || last - at == 1 ? x : y) += at > last ? 1 : -1;
        last = at;
        ++count;
        sum += inverseDepth[at];
        sumX += x;
        sumY += y;
        return true;
      });
    }
    const float * slopes = net.MeansOf(seed) + net.picture.valueChannels;
    own.inverseDepth =
      MeanOf(sum, count) - (slopes[0] * MeanOf(sumX, count) + slopes[1] * MeanOf(sumY, count)) * (1 / SlopeGain);
  }
};

/** Links a ray's seed with the owners of the pixels on its path, as far as the first that clashes with it. */
template <typename TExecutor>
struct MeetRays
{
  Net net;

  CUDASEG_HD void
  operator()(int64_t ray) const
  {
    const auto seed = static_cast<uint32_t>(ray / RaysPerSeed);
    int32_t    length = net.picture.grid.steps;
    uint32_t   last = seed;
    if (net.seeds[seed].IsPlaced())
    {
      Walk(net, seed, static_cast<int>(ray % RaysPerSeed), [&](int32_t step, int32_t at) {
        const uint32_t other = net.picture.SeedIn(net.picture.owners[at]);
        if (other == seed || other == last)
        {
          return true;
        }
        last = other;
        const bool goesOn = LinkIfAlike<TExecutor>(net, seed, other);
        length = goesOn ? length : step - 1;
        return goesOn;
      });
    }
    net.lengths[ray] = static_cast<uint16_t>(length);
  }
};

/** Gives up the pixels that a ray won after it clashed. Only the owner's rays write one, all with the same value. */
template <typename TExecutor>
struct EndRays
{
  Net net;

  CUDASEG_HD void
  operator()(int64_t ray) const
  {
    const auto    seed = static_cast<uint32_t>(ray / RaysPerSeed);
    const int32_t length = net.lengths[ray];
    if (length == net.picture.grid.steps)
    {
      return;
    }
    Walk(net, seed, static_cast<int>(ray % RaysPerSeed), [&](int32_t step, int32_t at) {
      uint32_t * owner = net.picture.owners + at;
      if (step > length && Atomic<TExecutor>::Load(owner) == net.picture.Claim(step, seed))
      {
        Atomic<TExecutor>::Store(owner, Unvisited);
      }
      return true;
    });
  }
};

/** Whether the owners of two neighbours are different seeds. */
CUDASEG_HD inline bool
HaveDifferentSeeds(const Picture & picture, uint32_t one, uint32_t other)
{
  return (Max(one, other) < Unvisited) & (picture.SeedIn(one ^ other) != 0);
}

/** Links the seeds of rays that pass side by side without crossing. */
template <typename TExecutor>
struct EnforceConnectivity
{
  Net net;

  CUDASEG_HD void
  Link(uint32_t one, uint32_t other) const
  {
    const uint32_t a = net.picture.SeedIn(one);
    const uint32_t b = net.picture.SeedIn(other);
    if (Atomic<TExecutor>::Load(net.sets + a) != Atomic<TExecutor>::Load(net.sets + b))
    {
      LinkIfAlike<TExecutor>(net, a, b);
    }
  }

  CUDASEG_HD void
  operator()(int64_t, int32_t at) const
  {
    const uint32_t * owner = net.picture.owners + at;
    for (int axis = 0; axis < net.picture.grid.Axes(); ++axis)
    {
      if (const uint32_t other = owner[net.picture.grid.Stride(axis)]; HaveDifferentSeeds(net.picture, *owner, other))
      {
        Link(*owner, other);
      }
    }
  }
};

/** Writes the labels of a sparse net. `numbers` has each seed's label. */
template <typename TLabel>
struct PaintNet
{
  Picture          picture;
  const uint32_t * numbers;
  TLabel           unvisited;
  TLabel *         labels;

  CUDASEG_HD uint32_t
  IndexOf(uint32_t owner) const
  {
    return owner < Unvisited ? picture.SeedIn(owner) : 0;
  }
  CUDASEG_HD TLabel
  LabelOf(uint32_t owner, uint32_t number) const
  {
    const TLabel other = owner == Hole ? TLabel{} : unvisited;
    return owner < Unvisited ? static_cast<TLabel>(number) : other;
  }

  CUDASEG_HD void
  operator()(int64_t source, int32_t at) const
  {
    const uint32_t owner = picture.owners[at];
    labels[source] = LabelOf(owner, numbers[IndexOf(owner)]);
  }
};
} // namespace cudaseg::ray_tracing
