// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "measure/sums/label_coding.h"
#include "measure/sums/record_store.h"
#include "measure/sums/rules.h"

// A sweep applies a rule to every span of a piece, and leaves the sums in a store on the host.
namespace cudaseg::measure
{
/** The bands of the rule's piece are listed in host memory. Their pixels and the labels are in the context's. */
void
Sweep(Context & context, const LabelRule & rule, const LabelCoding & coding, RecordStore & store);
void
Sweep(Context & context, const ContactRule & rule, const LabelCoding & coding, RecordStore & store);

void
Sweep(Cpu cpu, const LabelRule & rule, const LabelCoding & coding, RecordStore & store);
void
Sweep(Cpu cpu, const ContactRule & rule, const LabelCoding & coding, RecordStore & store);
void
Sweep(Gpu gpu, const LabelRule & rule, const LabelCoding & coding, RecordStore & store);
void
Sweep(Gpu gpu, const ContactRule & rule, const LabelCoding & coding, RecordStore & store);
} // namespace cudaseg::measure
