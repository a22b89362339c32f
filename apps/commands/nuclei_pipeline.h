// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/nuclei_inputs.h"

#include "cudaseg/nuclei/find_nuclei.h"

namespace cudaseg::app
{

/** The filter that finds nuclei, for a pixel type that is known only at run time. */
class NucleiPipeline
{
public:
  static std::unique_ptr<NucleiPipeline>
  For(Job & job, NucleiInputs & inputs, const NucleusOptions & options, const NucleusStorage & storage);

  NucleiPipeline() = default;
  virtual ~NucleiPipeline() = default;
  NucleiPipeline(const NucleiPipeline &) = delete;
  NucleiPipeline &
  operator=(const NucleiPipeline &) = delete;

  /** Starts the job, with what the filter needs added to `demand`, loads the inputs, and searches them. */
  virtual Nuclei
  Run(Demand demand) = 0;

  virtual Segmentation
  Labels() = 0;

  virtual Outcome
  GetOutcome() const = 0;
};

} // namespace cudaseg::app
