// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/job.h"
#include "streaming/box_store.h"

namespace cudaseg::app
{

/** Gives a slab that has a box of an image, and where that slab lies. */
using BoxSource = std::function<std::pair<Image, Box>(const Box &)>;

/** A job's image, mask and probabilities, in boxes. A slide is read where it lies. Anything else is decoded once, into
 * memory or scratch. */
class NucleiInputs
{
public:
  NucleiInputs(Job & job, std::filesystem::path probability);

  /** Of Values. A slide's has alpha. */
  const Image &
  Header() const;

  /** It may turn false in Load. */
  bool
  HasMask() const;

  bool
  HasProbability() const
  {
    return static_cast<bool>(m_ProbabilitySlabs);
  }

  /** Call it after the job has started, and before any box is read. */
  void
  Load();

  std::pair<Image, Box>
  Values(const Box & box) const;

  std::pair<Image, Box>
  Mask(const Box & box) const;

  /** float32, from 0 to 1. */
  std::pair<Image, Box>
  Probability(const Box & box) const;

  /** Gives the preview, if there is one, the slide, if there is one. Any other image was shown as it was decoded. */
  void
  ShowSlide() const;

private:
  /** Refuses what cannot be a probability, and finds what stands for certainty. */
  void
  Inspect(const Image & probabilities);

  Job &                   m_Job;
  const Slide *           m_Slide;
  std::filesystem::path   m_ProbabilityPath;
  SlabSource              m_ProbabilitySlabs;
  float                   m_Certainty = 1;
  float                   m_Peak = 0;
  bool                    m_HasFractions = false;
  std::optional<BoxStore> m_Values;
  std::optional<BoxStore> m_Mask;
  std::optional<BoxStore> m_Probability;
};

} // namespace cudaseg::app
