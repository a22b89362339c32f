// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/device.h"

namespace cudaseg
{
/** A point in a stream that the host can wait for. */
class Event
{
public:
  Event()
    : m_Event(device::CreateEvent())
  {}
  ~Event() { device::DestroyEvent(m_Event); }
  Event(const Event &) = delete;
  Event &
  operator=(const Event &) = delete;

  void
  Record(device::Stream stream)
  {
    device::Record(m_Event, stream);
  }
  void
  Wait() const
  {
    device::Wait(m_Event);
  }
  double
  SecondsSince(const Event & earlier) const
  {
    return device::SecondsBetween(earlier.m_Event, m_Event);
  }

private:
  device::Event m_Event;
};
} // namespace cudaseg
