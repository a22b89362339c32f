// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/tracking/matching.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace cudaseg::ray_tracing
{
namespace
{
// An overlap counts only if it covers these shares of the smaller and of the larger of its region and its track.
constexpr float ShareOfSmaller = 0.25F;
constexpr float ShareOfLarger = 0.05F;

/** What the overlap with a lost track counts for, beside that with a region of the last frame. */
constexpr float WeightOfLost = 0.7F;

// A thing that has jumped clear of its old place is known by its look and its size. The reach is in its own widths.
constexpr float LeastSamplesToJump = 6;
constexpr float MostGrowth = 1.5F;
constexpr float JumpReach = 4;

struct Candidate
{
  float    merit;
  uint32_t region; ///< This and the next count from 0.
  uint32_t track;
};

class Matching
{
public:
  Matching(const Evidence & evidence, std::vector<bool> isAvailable)
    : m_Evidence(evidence)
    , m_IsAvailable(std::move(isAvailable))
    , m_Matches(m_Evidence.regions.size())
    , m_AlikeInRegion(m_Evidence.regions.size())
    , m_AlikeInTrack(m_Evidence.tracks.size())
  {
    for (const Track & track : m_Evidence.tracks)
    {
      m_LastFrame = Max(m_LastFrame, track.lastFrame);
    }
  }

  std::vector<uint32_t>
  Run()
  {
    Assign(ByOverlap());
    Assign(ByJumps());
    return m_Matches;
  }

private:
  std::vector<Candidate>
  ByOverlap()
  {
    std::vector<Candidate> candidates;
    for (const Overlap & overlap : m_Evidence.overlaps)
    {
      const uint32_t region = overlap.Region() - 1;
      const uint32_t number = overlap.Track() - 1;
      const Track &  track = m_Evidence.tracks[number];
      float          change = 0;
      for (int c = 0; c < Look::Channels; ++c)
      {
        change = Max(change, std::abs(overlap.sums.Mean(c)));
      }
      if (change > 1)
      {
        continue;
      }
      m_AlikeInRegion[region] += track.lastFrame == m_LastFrame ? overlap.sums.samples : 0;
      m_AlikeInTrack[number] += overlap.sums.samples;
      const auto [smaller, larger] = std::minmax(track.samples, m_Evidence.regions[region].samples);
      if (const auto samples = static_cast<float>(overlap.sums.samples);
          samples >= ShareOfSmaller * smaller && samples >= ShareOfLarger * larger)
      {
        candidates.push_back({ samples * (track.lastFrame == m_LastFrame ? 1 : WeightOfLost), region, number });
      }
    }
    return candidates;
  }

  /** Only a track whose place now looks different has left it, and only such a region has arrived. So the parts of a
   * split or a merge are not taken for things that move. */
  std::vector<Candidate>
  ByJumps() const
  {
    const auto hasMoved = [](const Track & thing, uint64_t alike) {
      return thing.samples >= LeastSamplesToJump && static_cast<float>(alike) < 0.5F * thing.samples;
    };
    std::vector<uint32_t> departed;
    for (uint32_t track = 0; track < m_Evidence.tracks.size(); ++track)
    {
      if (m_IsAvailable[track] && hasMoved(m_Evidence.tracks[track], m_AlikeInTrack[track]))
      {
        departed.push_back(track);
      }
    }
    std::vector<Candidate> candidates;
    for (uint32_t number = 0; number < m_Matches.size(); ++number)
    {
      const Track & region = m_Evidence.regions[number];
      if (m_Matches[number] != 0 || !hasMoved(region, m_AlikeInRegion[number]))
      {
        continue;
      }
      for (const uint32_t track : departed)
      {
        if (const float cost = CostOfJump(m_Evidence.tracks[track], region); cost <= 1)
        {
          candidates.push_back({ -cost, number, track });
        }
      }
    }
    return candidates;
  }

  /** It is over 1 if the region is too far from the track, or too unlike it. */
  float
  CostOfJump(const Track & track, const Track & region) const
  {
    const auto [smaller, larger] = std::minmax(track.samples, region.samples);
    if (larger > MostGrowth * smaller)
    {
      return HUGE_VALF;
    }
    const Shift shift =
      m_Evidence.motion.At(m_Evidence.lattice, static_cast<int32_t>(region.x), static_cast<int32_t>(region.y));
    const float dx = region.x + static_cast<float>(shift.x) - track.x;
    const float dy = region.y + static_cast<float>(shift.y) - track.y;
    float       cost = (dx * dx + dy * dy) / (JumpReach * JumpReach * smaller);
    for (int c = 0; c < Look::Channels; ++c)
    {
      const float change =
        (region.look[c] - track.look[c] - m_Evidence.comparison.offset[c]) / m_Evidence.comparison.tolerance[c];
      cost += change * change;
    }
    return cost;
  }

  /** The best candidates come first. Of equal ones, the older track does. */
  void
  Assign(std::vector<Candidate> candidates)
  {
    const auto rank = [this](const Candidate & candidate) {
      return std::tuple(
        -candidate.merit, m_Evidence.tracks[candidate.track].firstFrame, candidate.track, candidate.region);
    };
    std::sort(candidates.begin(), candidates.end(), [&](const auto & a, const auto & b) { return rank(a) < rank(b); });
    for (const Candidate & candidate : candidates)
    {
      if (m_Matches[candidate.region] == 0 && m_IsAvailable[candidate.track])
      {
        m_Matches[candidate.region] = candidate.track + 1;
        m_IsAvailable[candidate.track] = false;
      }
    }
  }

  Evidence              m_Evidence;
  std::vector<bool>     m_IsAvailable;
  std::vector<uint32_t> m_Matches;
  std::vector<uint64_t> m_AlikeInRegion; ///< This and the next count the samples that look as they did before.
  std::vector<uint64_t> m_AlikeInTrack;
  uint64_t              m_LastFrame = 0;
};
} // namespace

std::vector<uint32_t>
MatchRegions(const Evidence & evidence, std::vector<bool> isAvailable)
{
  return Matching(evidence, std::move(isAvailable)).Run();
}
} // namespace cudaseg::ray_tracing
