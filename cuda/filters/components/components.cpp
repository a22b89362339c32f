// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/filters/components/components.h"

#include "filters/components/problem.h"
#include "primitives/label_range.h"

namespace cudaseg
{
uint64_t
LabelComponents(Context &                          context,
                ConstPixels                        input,
                const std::optional<ConstPixels> & mask,
                Pixels                             labels,
                const Shape &                      shape,
                const ComponentOptions &           options)
{
  if (options.background > LargestLabel(labels.Type()))
  {
    throw Error(ErrorKind::InvalidInput, "the label type cannot hold the background value");
  }
  if (shape.Count() == 0)
  {
    return 0;
  }
  const components::Problem problem{ input, mask, labels, Squeezed(shape), options };
  return Dispatch(context, [&](auto executor) { return components::Run(executor, problem); });
}
} // namespace cudaseg
