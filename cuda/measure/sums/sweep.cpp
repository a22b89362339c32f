// SPDX-License-Identifier: Apache-2.0

#include "measure/sums/sweep.h"

namespace cudaseg::measure
{
void
Sweep(Context & context, const Rule & rule, const LabelCoding & coding, RecordStore & store)
{
  Dispatch(context, [&](auto executor) { Sweep(executor, rule, coding, store); });
}
} // namespace cudaseg::measure
