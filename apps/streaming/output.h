// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/stopwatch.h"
#include "io/image_writer.h"

#include <future>

namespace cudaseg::app
{

/** Encodes a slab on another thread while the caller makes the next. */
class Output
{
public:
  /** Time spent waiting for the encoder is added to `waitedSeconds`. */
  Output(std::unique_ptr<ImageWriter> writer, double & waitedSeconds)
    : m_Writer(std::move(writer))
    , m_WaitedSeconds(waitedSeconds)
  {}

  /** Nothing may change the slab afterwards. Throws if the slab before it could not be written. */
  void
  Append(Image slab)
  {
    Wait();
    m_Pending = std::async(std::launch::async, [this, slab = std::move(slab)] { m_Writer->Append(slab); });
  }

  void
  Close()
  {
    Wait();
    const ScopedTimer timer(m_WaitedSeconds);
    m_Writer->Close();
  }

private:
  void
  Wait()
  {
    const ScopedTimer timer(m_WaitedSeconds);
    if (m_Pending.valid())
    {
      m_Pending.get();
    }
  }

  std::unique_ptr<ImageWriter> m_Writer;
  double &                     m_WaitedSeconds;
  std::future<void>            m_Pending; /**< Last, so that it is waited for before the writer is destroyed. */
};

} // namespace cudaseg::app
