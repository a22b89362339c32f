// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/mirror.h"

#include "cudaseg/runtime/error.h"
#include "cudaseg/runtime/fingerprint.h"
#include "cudaseg/runtime/transfer.h"

#include <cstring>
#include <ostream>

namespace cudaseg
{
namespace
{
void
ThrowIfForked()
{
  if (device::LostToFork())
  {
    throw Error(ErrorKind::Backend,
                "this image was only on the GPU when the process forked; bring it to the host before forking");
  }
}
} // namespace

std::ostream &
operator<<(std::ostream & stream, Residency residency)
{
  return stream << (residency == Residency::Host ? "host" : residency == Residency::Device ? "device" : "both");
}

void
Mirror::OverwriteHost()
{
  const std::lock_guard lock(m_Mutex);
  m_Guard.Lift();
  m_Residency = Residency::Host;
}

void
Mirror::SuspectHostWrite()
{
  // The plain load keeps a loop of SetPixel calls from paying for an exchange each time.
  if (Residency both = Residency::Both; GetResidency() == both)
  {
    m_Residency.compare_exchange_strong(both, Residency::Host);
  }
}

void
Mirror::CheckHost(const HostArray & host, int threads)
{
  const std::lock_guard lock(m_Mutex);
  Bind(host);
  if (m_Residency == Residency::Both &&
      (!m_Fingerprint || *m_Fingerprint != Fingerprint(host.data, host.bytes, threads)))
  {
    m_Residency = Residency::Host;
  }
}

bool
Mirror::ExposesStaleHost() const
{
  const std::lock_guard lock(m_Mutex);
  return m_Residency == Residency::Device && m_Host.bytes > 0 && !m_Guard.IsActive();
}

void
Mirror::MoveHost(const HostArray & host)
{
  const std::lock_guard lock(m_Mutex);
  m_Host = host;
  GuardHost();
}

uint64_t
Mirror::Identify(const HostArray & host, int threads) const
{
  const std::lock_guard lock(m_Mutex);
  if (m_Residency == Residency::Device)
  {
    return m_DeviceVersion;
  }
  const uint64_t fingerprint = Fingerprint(host.data, host.bytes, threads);
  return m_Downloaded && m_Downloaded->fingerprint == fingerprint ? m_Downloaded->deviceVersion : fingerprint;
}

const void *
Mirror::ReadDevice(Context & context, const HostArray & host)
{
  const std::lock_guard lock(m_Mutex);
  Bind(host);
  UploadIfNeeded(context);
  return m_Data;
}

void *
Mirror::WriteDevice(Context & context, const HostArray & host)
{
  const std::lock_guard lock(m_Mutex);
  Bind(host);
  UploadIfNeeded(context);
  InvalidateHost();
  return m_Data;
}

void *
Mirror::OverwriteDevice(Context & context, const HostArray & host)
{
  const std::lock_guard lock(m_Mutex);
  Bind(host);
  AwaitForeignWork();
  AllocateOn(context);
  InvalidateHost();
  return m_Data;
}

void
Mirror::Import(const HostArray & host, void * device, std::shared_ptr<void> owner)
{
  if (const std::string reason = device::WhyUnusable(-1); !reason.empty())
  {
    throw Error(ErrorKind::Backend, "cannot import a device pointer: " + reason);
  }
  const int             index = device::OwnerOf(device);
  const std::lock_guard lock(m_Mutex);
  if (device != m_Block.Data())
  {
    DropDeviceCopy();
  }
  m_Host = host;
  m_Data = device;
  m_Device = index;
  m_ImportOwner = std::move(owner);
  m_ForeignWork = true;
  InvalidateHost();
}

bool
Mirror::IsImported() const
{
  const std::lock_guard lock(m_Mutex);
  return m_Data != m_Block.Data();
}

void
Mirror::ExpectForeignWork()
{
  const std::lock_guard lock(m_Mutex);
  m_ForeignWork = m_Data != nullptr;
}

void
Mirror::Release() noexcept
{
  const std::lock_guard lock(m_Mutex);
  DropDeviceCopy();
}

int
Mirror::GetDevice() const
{
  const std::lock_guard lock(m_Mutex);
  return m_Device;
}

void
Mirror::ReadHost(const HostArray & host, const DownloadOptions & options)
{
  const std::lock_guard lock(m_Mutex);
  Bind(host);
  DownloadIfNeeded(options);
}

void
Mirror::DownloadForAccess()
{
  ThrowIfForked(); // The lock may belong to a thread that the child does not have.
  const std::lock_guard lock(m_Mutex);
  if (m_Residency == Residency::Device)
  {
    m_AccessedDirectly = true;
    DownloadIfNeeded({ /* fingerprintThreads */ 1 }); // The engine's other threads may be the ones that wait.
  }
}

void
Mirror::Bind(const HostArray & host)
{
  if (host.data != m_Host.data || host.bytes != m_Host.bytes)
  {
    DropDeviceCopy();
    m_Host = host;
  }
}

void
Mirror::AwaitForeignWork()
{
  if (m_ForeignWork && !device::LostToFork())
  {
    const device::Scope scope(m_Device);
    device::SynchronizeAllStreams();
  }
  m_ForeignWork = false;
}

void
Mirror::InvalidateHost()
{
  static std::atomic<uint64_t> versions{ 0 };
  m_DeviceVersion = ++versions;
  m_AccessedDirectly = false;
  m_Residency = Residency::Device;
  GuardHost();
}

void
Mirror::GuardHost()
{
  if (m_Host.hasOwnPages && m_Host.bytes > 0)
  {
    m_Guard.Protect(m_Host.data, m_Host.bytes);
  }
}

void
Mirror::DownloadIfNeeded(const DownloadOptions & options)
{
  if (m_Residency != Residency::Device)
  {
    return;
  }
  ThrowIfForked();
  AwaitForeignWork();
  Context                 context({ Backend::Cuda, /* 0 is all threads */ options.fingerprintThreads, m_Device });
  std::optional<uint64_t> fingerprint;
  const auto              downloadTo = [&](void * pixels) {
    Download(context, pixels, m_Data, m_Host.bytes);
    if (options.fingerprintThreads > 0) // It is taken here, before a waiting thread can write.
    {
      fingerprint = Fingerprint(pixels, m_Host.bytes, options.fingerprintThreads);
    }
  };
  if (m_Guard.IsActive())
  {
    m_Guard.Replace(downloadTo);
  }
  else if (options.allOrNothing && m_Host.bytes > 0)
  {
    const Block temporary(HostPlace, m_Host.bytes);
    downloadTo(temporary.Data());
    std::memcpy(m_Host.data, temporary.Data(), m_Host.bytes);
  }
  else
  {
    downloadTo(m_Host.data);
  }
  m_Fingerprint = fingerprint;
  if (fingerprint)
  {
    m_Downloaded = Downloaded{ *fingerprint, m_DeviceVersion };
  }
  m_Residency = Residency::Both;
}

void
Mirror::UploadIfNeeded(Context & context)
{
  AwaitForeignWork();
  if (m_Residency != Residency::Host && m_Device == context.GetPlace())
  {
    return;
  }
  DownloadIfNeeded({ /* fingerprintThreads */ 1 }); // The pixels may be on another device.
  AllocateOn(context);
  Upload(context, m_Data, m_Host.data, m_Host.bytes);
  m_Fingerprint.reset();
  m_Residency = Residency::Both;
}

void
Mirror::AllocateOn(Context & context)
{
  // Imported memory is the caller's to reuse, so new contents never go there.
  if (m_Block.Data() == nullptr || m_Device != context.GetPlace())
  {
    Block block(context.GetPlace(), m_Host.bytes);
    DropDeviceCopy();
    m_Block = std::move(block);
    m_Data = m_Block.Data();
    m_Device = context.GetPlace();
  }
}

void
Mirror::DropDeviceCopy() noexcept
{
  try
  {
    AwaitForeignWork();
  }
  catch (const Error &)
  {
    m_ForeignWork = false; // A device that has failed runs nothing more.
  }
  m_Guard.Lift();
  m_Residency = Residency::Host;
  m_Block = Block();
  m_ImportOwner.reset();
  m_Data = nullptr;
  m_Device = -1;
}
} // namespace cudaseg
