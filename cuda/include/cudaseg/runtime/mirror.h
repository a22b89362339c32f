// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/context.h"
#include "cudaseg/runtime/page_guard.h"

#include <atomic>
#include <iosfwd>
#include <memory>
#include <mutex>
#include <optional>

namespace cudaseg
{
/** Which copies of an image are current. */
enum class Residency
{
  Host,
  Device,
  Both
};

std::ostream &
operator<<(std::ostream & stream, Residency residency);

/** The device's copy of a host array that somebody else owns, and the record of which of the two is current.
 *
 * Reading a side copies to it if need be and leaves the other side valid. Writing does the same and then invalidates
 * the other side. Overwriting skips the copy. A call that throws leaves the current copy current. All calls are safe
 * from several threads, and none touches a device before the first that takes a context. */
class Mirror
{
public:
  /** The host array. Its owner may move or resize it at any time; the mirror then starts again from the host. */
  struct HostArray
  {
    void * data = nullptr;
    size_t bytes = 0;

    /** Whether it is from AllocateWholePages. While only the device is current, any access to it then downloads it. */
    bool hasOwnPages = false;
  };

  struct DownloadOptions
  {
    /** If not 0, a fingerprint of the pixels is taken on this many threads, for CheckHost and Identify. */
    int fingerprintThreads = 0;

    /** Goes through a temporary array, so that a failure leaves the host array as it was. An array that has its own
     * pages always does. */
    bool allOrNothing = false;
  };

  Residency
  GetResidency() const
  {
    return m_Residency.load(std::memory_order_acquire);
  }

  void
  ReadHost(const HostArray & host)
  {
    if (GetResidency() == Residency::Device)
    {
      ReadHost(host, { /* fingerprintThreads */ 1 });
    }
  }

  void
  ReadHost(const HostArray & host, const DownloadOptions & options);

  void
  OverwriteHost();

  /** The host may have been written: forget the device's copy, unless it is the only current one. */
  void
  SuspectHostWrite();

  /** As SuspectHostWrite, unless the fingerprint from the download shows that the host has not been written. */
  void
  CheckHost(const HostArray & host, int threads);

  /** Whether stale host memory could be accessed without a fault. */
  bool
  ExposesStaleHost() const;

  /** Exchanges the stale host array for another of the same size. Only the device may be current. */
  void
  MoveHost(const HostArray & host);

  /** Whether a plain access to the host array caused the last download. It may have been a write. */
  bool
  WasAccessedDirectly() const
  {
    return m_AccessedDirectly;
  }

  /** A number that changes when the pixels are written on either side, but not at a download that takes a fingerprint.
   * It moves no pixels. */
  uint64_t
  Identify(const HostArray & host, int threads) const;

  const void *
  ReadDevice(Context & context, const HostArray & host);
  void *
  WriteDevice(Context & context, const HostArray & host);
  void *
  OverwriteDevice(Context & context, const HostArray & host);

  /** Makes a caller's device memory the only current copy. `owner`, if any, is held for as long as that is used. */
  void
  Import(const HostArray & host, void * device, std::shared_ptr<void> owner);

  bool
  IsImported() const;

  /** Says that work on streams unknown to us may use the device's copy. The next access waits for the whole device. */
  void
  ExpectForeignWork();

  /** Frees the device's copy without a download. */
  void
  Release() noexcept;

  /** The device that holds a copy, current or not, or -1. */
  int
  GetDevice() const;

  ~Mirror() { Release(); }
  Mirror() = default;
  Mirror(const Mirror &) = delete;
  Mirror &
  operator=(const Mirror &) = delete;

private:
  struct Downloaded
  {
    uint64_t fingerprint;
    uint64_t deviceVersion;
  };

  void
  DownloadForAccess();

  // These expect the lock to be held.
  void
  Bind(const HostArray & host);
  void
  AwaitForeignWork();
  void
  InvalidateHost();
  void
  GuardHost();
  void
  DownloadIfNeeded(const DownloadOptions & options);
  void
  UploadIfNeeded(Context & context);
  void
  AllocateOn(Context & context);
  void
  DropDeviceCopy() noexcept;

  mutable std::mutex        m_Mutex;
  std::atomic<Residency>    m_Residency{ Residency::Host };
  HostArray                 m_Host;
  void *                    m_Data = nullptr; ///< In m_Block, or imported.
  int                       m_Device = -1;
  Block                     m_Block;
  std::shared_ptr<void>     m_ImportOwner;
  bool                      m_ForeignWork = false;
  uint64_t                  m_DeviceVersion = 0; ///< New whenever the device's copy is given out for writing.
  std::optional<uint64_t>   m_Fingerprint;       ///< Of the pixels that both sides held when they last became equal.
  std::optional<Downloaded> m_Downloaded;        ///< Unlike m_Fingerprint, it outlives the device's copy.
  std::atomic<bool>         m_AccessedDirectly{ false };

  /** The last member, because its destructor waits for a download that uses the others. */
  PageGuard m_Guard{ [this] { DownloadForAccess(); } };
};
} // namespace cudaseg
