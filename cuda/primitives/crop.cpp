// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/primitives/crop.h"

namespace cudaseg
{
void
Crop(Context & context, const void * input, void * output, size_t pixelBytes, const Window & window)
{
  if (window.size.Count() > 0)
  {
    Dispatch(context, [&](auto executor) {
      Crop(executor,
           static_cast<const char *>(input),
           static_cast<char *>(output),
           static_cast<int64_t>(pixelBytes),
           window);
    });
  }
}
} // namespace cudaseg
