// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/nuclei/annotations.h"
#include "cudaseg/segmenter/option_list.h"

namespace cudaseg::app
{
/** For each annotation, its name, its class and its counts, as the report lists them. */
std::vector<Parameters>
ListAnnotations(const Annotations & annotations, const Nuclei & nuclei);

/** One of those as a line of the summary. `number` counts from 1. */
std::string
SummariseAnnotation(std::size_t number, const Parameters & annotation);

/** A fraction as a percentage with one decimal. */
std::string
FormatPercentage(double fraction);
} // namespace cudaseg::app
