// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaSegmentationRuntime_h
#define itkCudaSegmentationRuntime_h

#include "itkCudaResidentImage.h"
#include "cudaseg/runtime/backend.h"
#include "cudaseg/runtime/counters.h"
#include "cudaseg/runtime/pool.h"

namespace itk
{
/** \class CudaSegmentationRuntime
 * \brief For Python: the engine's functions of the same names, and what CudaResidentImage adds to the Image that Python
 * sees.
 *
 * \ingroup CudaSegmentation
 */
class CudaSegmentationRuntime
{
public:
  static cudaseg::Backend
  GetDefaultBackend()
  {
    return cudaseg::GetDefaultBackend();
  }
  static void
  SetDefaultBackend(cudaseg::Backend backend)
  {
    cudaseg::SetDefaultBackend(backend);
  }
  static cudaseg::CudaStatus
  GetCudaStatus()
  {
    return cudaseg::GetCudaStatus();
  }

  static cudaseg::Counters
  GetCounters()
  {
    return cudaseg::GetCounters();
  }
  static void
  ResetCounters()
  {
    cudaseg::ResetCounters();
  }

  static cudaseg::PoolUsage
  GetHostPoolUsage()
  {
    return cudaseg::GetHostPoolUsage();
  }
  static cudaseg::PoolUsage
  GetDevicePoolUsage()
  {
    return cudaseg::GetDevicePoolUsage();
  }
  static void
  EmptyPool()
  {
    cudaseg::EmptyPool();
  }

  /** A plain image is on the host, so the two after this do nothing to it. */
  static cudaseg::Residency
  GetResidency(const DataObject * image)
  {
    return ResidencyAmong<uint8_t, int16_t, uint16_t, uint64_t, float, double>(image);
  }
  static void
  UpdateHost(const DataObject * image)
  {
    if (const auto * resident = dynamic_cast<const CudaResidentData *>(image))
    {
      resident->UpdateHost();
    }
  }
  static void
  ReleaseDeviceMemory(DataObject * image)
  {
    if (auto * resident = dynamic_cast<CudaResidentData *>(image))
    {
      resident->ReleaseDeviceMemory();
    }
  }

private:
  template <typename... TPixels>
  static cudaseg::Residency
  ResidencyAmong(const DataObject * image)
  {
    auto       residency = cudaseg::Residency::Host;
    const auto ask = [&](const auto * resident) {
      if (resident != nullptr)
      {
        residency = resident->GetResidency();
      }
    };
    (ask(dynamic_cast<const CudaResidentImage<TPixels, 2> *>(image)), ...);
    (ask(dynamic_cast<const CudaResidentImage<TPixels, 3> *>(image)), ...);
    return residency;
  }
};
} // namespace itk

#endif
