// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/nuclei/find_nuclei.h"

#include "nuclei/survey/scale.h"
#include "nuclei/tiles/tiles.h"

namespace cudaseg
{
Nuclei
FindNuclei(Context &              context,
           const NucleusSource &  source,
           const NucleusOptions & options,
           const NucleusStorage & storage)
{
  using namespace nuclei;
  CheckNuclei(options, source);
  if (source.Whole().Count() == 0)
  {
    return { nullptr, options };
  }
  context.BeginPhase(0.02);
  return { SearchTiles(context, source, ChooseSetting(context, source, options), storage), options };
}
} // namespace cudaseg
