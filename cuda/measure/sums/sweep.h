// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/contact_rule.h"
#include "measure/sums/label_coding.h"
#include "measure/sums/label_rule.h"
#include "measure/sums/mean_rule.h"
#include "measure/sums/record_store.h"

#include <variant>

// A sweep applies a rule to every span of a piece, and leaves the sums in a store on the host.
namespace cudaseg::measure
{
using Rule = std::variant<LabelRule, MeanRule, ContactRule>;

/** The bands of the rule's piece are listed in host memory. Their pixels and the labels are in the context's. */
void
Sweep(Context & context, const Rule & rule, const LabelCoding & coding, RecordStore & store);

void
Sweep(Cpu cpu, const Rule & rule, const LabelCoding & coding, RecordStore & store);
void
Sweep(Gpu gpu, const Rule & rule, const LabelCoding & coding, RecordStore & store);
} // namespace cudaseg::measure
