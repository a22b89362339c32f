// SPDX-License-Identifier: Apache-2.0
#include "ray_tracing/workspace.h"

#include "cudaseg/runtime/memory.h"

#include <algorithm>

namespace cudaseg::ray_tracing
{
void
Workspace::Begin(Context & context, uint64_t limit)
{
  if (context.GetPlace() != m_Place || (limit != 0 && Bytes() > limit))
  {
    m_Held = {};
  }
  m_Context = &context;
  m_Place = context.GetPlace();
  m_Limit = limit;
  m_Planned = 0;
  m_Expected = 0;
}

uint64_t
Workspace::Bytes() const
{
  uint64_t bytes = 0;
  for (const Held & held : m_Held)
  {
    bytes += held.bytes;
  }
  return bytes;
}

void
Workspace::Plan(uint64_t bytes)
{
  m_Planned += bytes;
  RequireWithinLimit(m_Planned);
}

void
Workspace::RequireWithinLimit(uint64_t total) const
{
  if (m_Limit != 0 && total > m_Limit)
  {
    const uint64_t enough = total + m_Expected;
    throw BudgetError("ray tracing this image needs a memory budget of " + DescribeBytes(enough) +
                        "; raise the budget or the seed spacing",
                      enough);
  }
}

void *
Workspace::TakeBytes(Slot slot, uint64_t bytes, uint64_t room)
{
  Held & held = m_Held[static_cast<size_t>(slot)];
  if (bytes > held.bytes)
  {
    bytes = std::max(bytes, room);
    RequireWithinLimit(Bytes() + bytes - held.bytes);
    if (held.bytes != 0)
    {
      m_Context->Synchronize(); // Queued work may still use the old block.
    }
    held = {};
    held = { Block(m_Place, bytes), bytes };
    ++m_Allocations;
  }
  return held.block.Data();
}
} // namespace cudaseg::ray_tracing
