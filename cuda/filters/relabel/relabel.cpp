// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/relabel/relabel.h"

#include "filters/relabel/phases.h"
#include "primitives/label_range.h"

namespace cudaseg
{
Relabelling::Relabelling(Context &              context,
                         ConstPixels            labels,
                         int64_t                count,
                         ElementType            outputType,
                         const RelabelOptions & options)
  : m_Context(context)
  , m_Labels(labels)
  , m_Count(count)
  , m_Objects(Dispatch(context, [&](auto executor) { return relabel::Measure(executor, labels, count, options); }))
{
  RequireLabelsFit(Sizes().size(), outputType, "objects");
}

void
Relabelling::Write(Pixels output) const
{
  RequireLabelsFit(Sizes().size(), output.Type(), "objects");
  m_Context.BeginPhase(1);
  Dispatch(m_Context,
           [&](auto executor) { relabel::Write(executor, m_Labels, output, m_Count, relabel::LabelSlots(m_Objects)); });
}
} // namespace cudaseg
