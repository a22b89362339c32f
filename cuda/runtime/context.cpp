// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/context.h"

#include "cudaseg/runtime/counters.h"
#include "cudaseg/runtime/error.h"
#include "runtime/event.h"
#include "cudaseg/runtime/instruction_set.h"
#include "cudaseg/runtime/parallel.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace cudaseg
{
namespace
{
constexpr size_t TableRoom = size_t{ 512 } << 10;
} // namespace

Context::Context(ContextOptions options)
  : m_Options(std::move(options))
{
  detail::ApplyInstructionSetVariable();
  if (m_Options.threads <= 0)
  {
    m_Options.threads = DefaultThreadCount();
  }
  if (m_Options.backend == Backend::Cpu)
  {
    return;
  }
  if (m_Options.backend == Backend::Auto && m_Options.work && !IsWorthAGpu(*m_Options.work, m_Options.threads))
  {
    m_Note = SmallJobNote;
    return;
  }
  if (const std::string reason = device::WhyUnusable(m_Options.device); !reason.empty())
  {
    if (m_Options.backend == Backend::Cuda)
    {
      throw Error(ErrorKind::Backend, "CUDA is not available: " + reason + "; the cpu back end needs no GPU");
    }
    m_Note = reason;
    return;
  }
  m_Place = m_Options.device < 0 ? device::Current() : m_Options.device;
  m_DeviceScope.emplace(m_Place);
  m_Stream = device::CreateStream();
}

Context::~Context()
{
  if (OnDevice())
  {
    device::Drain(m_Stream);
    ReleaseBlocksOf(m_Stream);
    device::DestroyStream(m_Stream);
  }
}

void
Context::Synchronize()
{
  if (OnDevice())
  {
    device::Synchronize(m_Stream);
    ReleaseBlocksOf(m_Stream);
    m_TableBytes = 0;
  }
}

void
Context::BeginPhase(double end)
{
  m_PhaseBegin = m_PhaseEnd;
  m_PhaseEnd = end;
  Report(m_PhaseBegin);
}

void
Context::Tick(double fractionOfPhase)
{
  if (m_Options.progress && std::chrono::steady_clock::now() - m_ReportedAt > std::chrono::milliseconds(20))
  {
    Report(m_PhaseBegin + (m_PhaseEnd - m_PhaseBegin) * fractionOfPhase);
  }
}

void
Context::Report(double fraction)
{
  if (!m_Options.progress)
  {
    return;
  }
  m_Reported = std::max(m_Reported, fraction);
  std::optional<device::Scope> callersDevice;
  if (m_DeviceScope)
  {
    callersDevice.emplace(m_DeviceScope->Previous());
  }
  if (!m_Options.progress(m_Reported))
  {
    throw Cancelled();
  }
  m_ReportedAt = std::chrono::steady_clock::now();
}

void
Context::Copy(void * to, const void * from, size_t bytes)
{
  if (!OnDevice())
  {
    ParallelCopy(*this, to, from, bytes);
  }
  else if (bytes > 0)
  {
    device::CopyAsync(to, from, bytes, device::Direction::OnDevice, m_Stream);
  }
}

void
Context::Fill(void * data, int byte, size_t bytes)
{
  if (!OnDevice())
  {
    ParallelRanges(*this, static_cast<int64_t>(bytes), BytesPerTask, [&](int64_t begin, int64_t end) {
      std::memset(static_cast<char *>(data) + begin, byte, end - begin);
    });
  }
  else if (bytes > 0)
  {
    device::FillAsync(data, byte, bytes, m_Stream);
  }
}

void
Context::CopyIn(void * to, const void * host, size_t bytes)
{
  if (!OnDevice())
  {
    Copy(to, host, bytes);
  }
  else if (bytes > TableRoom - m_TableBytes)
  {
    device::CopyAsync(to, host, bytes, device::Direction::ToDevice, m_Stream);
    Synchronize();
  }
  else if (bytes > 0)
  {
    if (m_Tables.Data() == nullptr)
    {
      m_Tables = StagingBlock(TableRoom);
    }
    void * const staged = std::memcpy(static_cast<char *>(m_Tables.Data()) + m_TableBytes, host, bytes);
    m_TableBytes += bytes;
    device::CopyAsync(to, staged, bytes, device::Direction::ToDevice, m_Stream);
  }
}

void
Context::CopyOut(void * host, const void * from, size_t bytes)
{
  if (!OnDevice())
  {
    Copy(host, from, bytes);
  }
  else if (bytes > 0)
  {
    device::CopyAsync(host, from, bytes, device::Direction::ToHost, m_Stream);
    Synchronize();
  }
}

void
Context::Enqueue(const char * name, const std::function<void()> & enqueue)
{
  detail::CountLaunch();
  const device::NamedRange range(name);
  if (m_Options.kernelTimes != nullptr)
  {
    Event start;
    Event stop;
    start.Record(m_Stream);
    enqueue();
    stop.Record(m_Stream);
    stop.Wait();
    KernelTime & time = (*m_Options.kernelTimes)[name];
    ++time.launches;
    time.seconds += stop.SecondsSince(start);
    return;
  }
  enqueue();
  static const bool waitForEach = std::getenv("CUDASEG_SYNC_LAUNCHES") != nullptr;
  if (waitForEach)
  {
    try
    {
      Synchronize();
    }
    catch (const Error & error)
    {
      throw Error(error.Kind(), std::string(error.what()) + " in kernel " + name);
    }
  }
}
} // namespace cudaseg
