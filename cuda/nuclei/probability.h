// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "segmenter/input/input_reader.h"

/** The scale of a map of probabilities follows from its type or from the user's word, and never from its values. */
namespace cudaseg::nuclei
{
/** Reads a map as floats from 0 to 1. `certainty` is the value that becomes 1. By default it is 255 for uint8, 65535
 * for uint16, and 1 for any other type or for values that have a scale of their own. */
std::shared_ptr<const InputReader>
ProbabilityReader(ImageSource map, std::optional<double> certainty, Spelling spelling);

/** For a map whose certainty the user has not given. Throws if its integers look like a mask or like percentages,
 * because hardly any reach half of their type's range. It reads only until enough of them do. */
void
CheckProbabilityScale(Context & context, const ImageSource & source, Spelling spelling);
} // namespace cudaseg::nuclei
