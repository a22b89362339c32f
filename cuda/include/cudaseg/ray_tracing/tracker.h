// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/ray_tracing/ray_tracing.h"

namespace cudaseg
{
namespace ray_tracing
{
struct FrameMemory;
}

struct TrackOptions
{
  /** A region that vanishes gets its label back if it returns after at most this many frames without it. */
  int maximumGap = 5;
};

/** A region of the last frame. */
struct TrackedRegion
{
  uint64_t label;
  uint64_t age; ///< The frames since it first had this label, which is 0 for a new region.
};

/** Segments the 2D frames of a video, and keeps each region's label from frame to frame.
 *
 * The regions are those that RayTracer finds, and the first frame has its labels too. For each further frame the
 * tracker estimates how the picture has moved. A region then takes the label of the earlier one that it overlaps most,
 * if the two look alike. When a region splits, the larger part keeps the label, and when regions merge, the largest
 * gives its own. docs/filters/ray-tracing.md has the rules.
 *
 * New labels count upwards. When their type runs out they start again from 1, and pass over those that are in use.
 * After a cut, or a change of the frames' size or kind, every region gets a new label.
 *
 *     Tracker tracker;
 *     for (const uint16_t * depth : video)
 *     {
 *       RayFrame frame;
 *       frame.depth = depth;
 *       tracker.Segment(context, frame, shape, options, labels);
 *     }
 */
class Tracker
{
public:
  TrackOptions options;

  /** Segments the next frame, as RayTracer::Segment does. Each frame may run on any back end, with the same labels. If
   * this throws, the tracker goes on as if the frame had not been given. A sparse net cannot be tracked. */
  RayResult
  Segment(Context & context, const RayFrame & frame, const Shape & shape, const RayOptions & tracing, Pixels labels);

  /** The regions of the last frame, in rising order of their labels. */
  const std::vector<TrackedRegion> &
  Tracked() const
  {
    return m_Tracked;
  }

  /** Their measures by those labels, if RayOptions::measure was set. */
  const RegionTable &
  Regions() const
  {
    return m_Tracer.Regions();
  }

  /** The number of frames of this video so far. */
  uint64_t
  Frames() const
  {
    return m_Frames;
  }

  /** Starts a new video, whose labels count from 1 again. */
  void
  Reset();

  /** Frees the tracer's buffers and its table. The video goes on. */
  void
  ReleaseWorkingMemory()
  {
    m_Tracer = {};
  }

private:
  using Memory = std::shared_ptr<const ray_tracing::FrameMemory>;

  /** Replaces the tracer's labels 1 .. `regions`, and remembers the frame. */
  void
  Follow(Context &        context,
         const RayFrame & frame,
         const Shape &    shape,
         int              seedSpacing,
         uint64_t         regions,
         Pixels           labels);

  RayTracer                  m_Tracer;
  Memory                     m_Last;
  Memory                     m_BeforeCut; ///< A cut may turn out to be a flash or a blank frame.
  uint64_t                   m_Frames = 0;
  uint64_t                   m_LastNewLabel = 0;
  std::vector<TrackedRegion> m_Tracked;
};

/** Throws the error that Tracker::Segment would throw for these arguments, if any. The frame's pointers may be null. */
void
CheckTracking(const RayFrame & frame, const Shape & shape, const RayOptions & tracing, const TrackOptions & options);

/** The bytes that a tracker holds for an ordinary video, beside RayTracingBytes. */
uint64_t
TrackingBytes(const Shape & shape, const RayOptions & tracing);
} // namespace cudaseg
