// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "nuclei/process/energy.h"
#include "nuclei/process/votes.h"
#include "primitives/random.h"

/** The rules by which the process changes one ellipse in an iteration: its birth, its local search and its death. */
namespace cudaseg::nuclei
{
/** An ellipse that may turn out to be a nucleus. */
struct Candidate
{
  Ellipse  ellipse;
  float    energy;
  uint32_t id; ///< A random number from where and when it was born. It keys its later draws, and breaks ties.
  uint32_t isAlive;
};

/** At most one ellipse is born in a cell of this many pixels squared in one iteration. */
inline constexpr int CellSize = 4;

/** An ellipse is at most this many times as long as it is wide. */
inline constexpr float MostElongation = 5;

/** Keeps the random numbers of different uses apart. */
enum class RandomUse : uint32_t
{
  Birth,
  Mark,
  Move,
  Death
};

/** The state of one iteration on one tile, and the rules that change a candidate. */
struct Round
{
  Map      map;
  Votes    votes;
  Energy   energy;
  float    leastRadius; ///< In steps.
  float    greatestRadius;
  uint64_t seed;
  uint32_t iteration;
  float    beta;
  float    logDelta;
  float    overlapWeight;
  float    freeOverlap;

  CUDASEG_HD RandomWords
  Random(RandomUse use, uint32_t first, uint32_t second) const
  {
    return Philox(seed, { first, second, iteration, static_cast<uint32_t>(use) });
  }

  CUDASEG_HD bool
  Allows(const Ellipse & e) const
  {
    const float minor = static_cast<float>(e.mean) - e.Excess();
    const float major = static_cast<float>(e.mean) + e.Excess();
    const float room = Min(minor - leastRadius, Min(greatestRadius, MostElongation * minor) - major);
    return (map.Shows(e.x, e.y) ? room : -1.0F) >= 0;
  }

  /** A circle somewhere in the cell whose first pixel is (x, y) of the map. Small ones are the more likely. */
  CUDASEG_HD Candidate
  Newborn(RandomWords mark, int32_t x, int32_t y) const
  {
    const auto place = [&](int32_t pixel, uint32_t word, int32_t end) {
      return Clamp(pixel * Steps - Steps / 2 + static_cast<int32_t>(word % (CellSize * Steps)), map.low + 1, end - 1);
    };
    const float share = UnitOf(mark.b) * UnitOf(mark.c);
    const auto  radius =
      static_cast<int32_t>(leastRadius + 1 + (0.06F + 0.6F * share) * (greatestRadius - leastRadius - 1));
    return { { place(x, mark.a, map.right), place(y, mark.a >> 16, map.bottom), radius, 0, 0 }, 1, mark.d, 1 };
  }

  /** The allowed ellipse that is nearest to a vote from `from`. */
  CUDASEG_HD Ellipse
  Confined(const Ellipse & from, const Vote & vote) const
  {
    constexpr float Rounding = 3; // Steps by which whole numbers may change a semi-axis.
    const float     excess = sqrtf(vote.stretch * vote.stretch + vote.shear * vote.shear);
    const float     major = Clamp(vote.mean + excess, leastRadius + Rounding, greatestRadius - Rounding);
    const float     minor = Clamp(vote.mean - excess, Max(leastRadius, major / MostElongation) + Rounding, major);
    const float     scale = (major - minor) / Max(2 * excess, 1.0F);
    const auto      whole = [](float value) { return static_cast<int32_t>(value + (value < 0 ? -0.5F : 0.5F)); };
    return { Clamp(from.x + whole(vote.x), map.low + 1, map.right - 1),
             Clamp(from.y + whole(vote.y), map.low + 1, map.bottom - 1),
             whole((major + minor) / 2),
             whole(scale * vote.stretch),
             whole(scale * vote.shear) };
  }

  /** The local search under the network's energy. A newborn takes the vote at its centre, and then moves a few times
   * to the mean of the votes that support it. So newborns of one nucleus end in nearly the same place. */
  CUDASEG_HD void
  FollowVotes(Candidate & newborn) const
  {
    constexpr int Moves = 2;
    Ellipse &     e = newborn.ellipse;
    Vote          vote = votes.AtCentre(e);
    for (int move = 0; move <= Moves && vote.weight > 0.3F * energy.threshold; ++move)
    {
      e = Confined(e, vote);
      vote = votes.Poll(map, e);
    }
    // Many cells that agree are more evidence than a few.
    const float size = 1.2F - Steps / static_cast<float>(Clamp(e.mean, 3 * Steps, 8 * Steps));
    newborn.energy = VoteEnergy(vote.weight * size, energy.threshold);
  }

  /** Whether a candidate dies. The probability is da / (1 + da), where d is delta, a = exp(beta * gain), and gain is
   * what the energy would fall by without it. `covered` of the candidate's `area` pixels lie under a better
   * candidate. */
  CUDASEG_HD bool
  Dies(const Candidate & candidate, int32_t covered, int32_t area) const
  {
    const float overlap = static_cast<float>(covered) / static_cast<float>(Max(area, 1));
    const float gain = candidate.energy + overlapWeight * Max(overlap - freeOverlap, 0.0F);
    const float u = UnitOf(Random(RandomUse::Death, candidate.id, 0).a);
    return portable::Log(u / (1 - u)) < beta * gain + logDelta;
  }

  /** The key that a candidate writes to the overlap map, in which the least is the best. The keys of a later iteration
   * are less than all those of an earlier one, so the map never needs clearing. */
  CUDASEG_HD uint64_t
  KeyOf(const Candidate & candidate) const
  {
    const auto rank = static_cast<uint32_t>((candidate.energy + 1) * 0x1p22F);
    return uint64_t{ (254 - iteration) << 24 | rank } << 32 | candidate.id;
  }

  CUDASEG_HD bool
  IsOfLastIteration(uint64_t key) const
  {
    return iteration > 0 && key >> 56 == 255 - iteration;
  }
};

/** A random local search. A move that lowers the energy is taken and tried again. One that does not is tried backwards,
 * and then a new one is drawn. */
struct LocalSearch
{
  Ellipse  best;
  float    energy;
  uint32_t move;
  int32_t  sign; ///< The move's state: 2 for a first try, -1 for a second, 1 after a success, 0 if a new one is due.

  /** The ellipse to rate next. It is `best` again if the move leads out of bounds. */
  CUDASEG_HD Ellipse
  Propose(const Round & round, uint32_t id, uint32_t step)
  {
    const uint32_t fresh = round.Random(RandomUse::Move, id, step).a;
    move = sign == 0 ? fresh : move;
    sign = sign == 0 ? 2 : sign;
    // Five fields of six bits give the direction, and two bits the length.
    const int32_t reach = best.mean * (1 + static_cast<int32_t>(move >> 30)) * (sign < 0 ? -1 : 1);
    const auto    field = [&](int i, int32_t weight) {
      return reach * weight * (2 * static_cast<int32_t>(move >> (6 * i) & 63) - 63) / 8192;
    };
    const Ellipse moved{ best.x + field(0, 10),
                         best.y + field(1, 10),
                         best.mean + field(2, 7),
                         best.stretch + field(3, 7),
                         best.shear + field(4, 7) };
    return Either(round.Allows(moved), moved, best);
  }

  CUDASEG_HD void
  Consider(const Ellipse & proposed, float proposedEnergy)
  {
    const bool isBetter = proposedEnergy < energy;
    best = Either(isBetter, proposed, best);
    energy = Min(proposedEnergy, energy);
    sign = isBetter ? Min(sign, 1) : (sign == 2 ? -1 : 0);
  }

private:
  /** Selects one of two ellipses field by field, which a compiler can vectorise. */
  CUDASEG_HD static Ellipse
  Either(bool first, const Ellipse & a, const Ellipse & b)
  {
    return { first ? a.x : b.x,
             first ? a.y : b.y,
             first ? a.mean : b.mean,
             first ? a.stretch : b.stretch,
             first ? a.shear : b.shear };
  }
};
} // namespace cudaseg::nuclei
