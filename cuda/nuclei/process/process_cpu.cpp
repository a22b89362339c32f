// SPDX-License-Identifier: Apache-2.0

#include "nuclei/process/detection.h"
#include "nuclei/painting/drawing.h"
#include "nuclei/process/process.h"

namespace cudaseg::nuclei
{
std::vector<Record>
Detect(Cpu cpu, Planes & planes, const Setting & setting)
{
  return DetectOn(cpu, planes, setting);
}

void
DrawPolygons(Cpu cpu, const Drawing & drawing, const std::optional<Reading> & maybeAbsent)
{
  DrawOn(cpu, drawing, maybeAbsent);
}
} // namespace cudaseg::nuclei
