// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/mirror.h"

#include "cudaseg/runtime/error.h"
#include "cudaseg/runtime/transfer.h"

#include <ostream>

namespace cudaseg
{
std::ostream &
operator<<(std::ostream & stream, Residency residency)
{
  return stream << (residency == Residency::Host ? "host" : residency == Residency::Device ? "device" : "both");
}

void
Mirror::OverwriteHost()
{
  const std::lock_guard lock(m_Mutex);
  m_Residency = Residency::Host;
}

void
Mirror::SuspectHostWrite()
{
  Residency both = Residency::Both;
  m_Residency.compare_exchange_strong(both, Residency::Host);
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
  m_Residency = Residency::Device;
  return m_Data;
}

void *
Mirror::OverwriteDevice(Context & context, const HostArray & host)
{
  const std::lock_guard lock(m_Mutex);
  Bind(host);
  AwaitForeignWork();
  AllocateOn(context);
  m_Residency = Residency::Device;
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
  m_Residency = Residency::Device;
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
Mirror::Fetch(const HostArray & host)
{
  const std::lock_guard lock(m_Mutex);
  Bind(host);
  DownloadIfNeeded();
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
Mirror::DownloadIfNeeded()
{
  if (m_Residency != Residency::Device)
  {
    return;
  }
  if (device::LostToFork())
  {
    throw Error(ErrorKind::Backend,
                "this image was only on the GPU when the process forked; bring it to the host before forking");
  }
  AwaitForeignWork();
  // One thread: the first reader may be a worker of somebody else's thread pool.
  Context context({ Backend::Cuda, 1, m_Device, {}, nullptr });
  Download(context, m_Host.data, m_Data, m_Host.bytes);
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
  DownloadIfNeeded(); // From another device.
  AllocateOn(context);
  Upload(context, m_Data, m_Host.data, m_Host.bytes);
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
  m_Residency = Residency::Host;
  m_Block = Block();
  m_ImportOwner.reset();
  m_Data = nullptr;
  m_Device = -1;
}
} // namespace cudaseg
