// SPDX-License-Identifier: Apache-2.0

#include "nuclei/process/detection.h"
#include "nuclei/painting/drawing.h"
#include "nuclei/process/process.h"

namespace cudaseg::nuclei
{
std::vector<std::vector<Record>>
Detect(Cpu cpu, std::vector<Planes> & tiles, const Setting & setting)
{
  return DetectOn(cpu, tiles, setting);
}

void
DrawPolygons(Cpu cpu, const Drawing & drawing, const std::optional<Reading> & maybeAbsent)
{
  DrawOn(cpu, drawing, maybeAbsent);
}
} // namespace cudaseg::nuclei
