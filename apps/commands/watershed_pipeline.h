// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "commands/watershed.h"

namespace cudaseg::app
{

/** Starts the job and runs the ITK filters until labels can be fetched. An empty sigma means no gradient. This is the
 * only file that instantiates the filters, because that is slow. */
Segmentation
RunWatershedPipeline(Job & job, const WatershedOptions & options);

} // namespace cudaseg::app
