// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "region_growing/scale/survey.h"

/** Chooses the unit and the scale from the image. Both follow the image's contrast, so the segments are the same in
 * whatever unit the values are. Every choice has three digits, so that what is printed gives the same labels again. */
namespace cudaseg::region_growing
{
/** The unit for options that set none. With a given scale it is 1, unless the values are fractions so close together
 * that shape would decide every merge. */
double
ChooseUnit(const Survey & survey, const GrowingJob & job, const GrowingOptions & options);

/** What a sample of the image's cells gives at a series of rising scales. */
class ScaleLadder
{
public:
  /** The options' own scales are ignored. The source must allow any slices to be read, in any order. */
  ScaleLadder(Context &             context,
              const GrowingSource & source,
              const GrowingJob &    job,
              GrowingOptions        options,
              const Survey &        survey);

  /** The most memory that the sample takes. */
  static uint64_t
  Bytes(const GrowingJob & job, const GrowingOptions & options);

  /** The scale at which the local variance levels off. */
  double
  NaturalScale() const;

  /** A scale that should give about so many segments in the whole image. */
  double
  ScaleFor(uint64_t segments) const;

private:
  struct Rung
  {
    double scale;
    double localVariance; ///< The mean over the segments of their deviations, summed with the bands' weights.
    double count;         ///< Of the segments that the whole image would have.
  };

  std::vector<Rung> m_Rungs;
};

/** Calls `segment(scale)`, which returns the number of segments, until that is near enough to the one that is wanted or
 * cannot come nearer. The last call has the best scale. */
void
SearchScale(double start, uint64_t wanted, const std::function<uint64_t(double)> & segment);
} // namespace cudaseg::region_growing
