// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/birth_death/birth_death.h"
#include "cudaseg/birth_death/detection.h"

namespace cudaseg::nuclei
{
using Detector = std::vector<Record> (*)(Context &, const Planes &, const Setting &);

/** Runs `detect` on every tile that may have tissue, and joins and measures what it finds. */
std::shared_ptr<const Store>
SearchTiles(Context &              context,
            const NucleusSource &  source,
            const Setting &        setting,
            const NucleusStorage & storage,
            Detector               detect = Detect);
} // namespace cudaseg::nuclei
