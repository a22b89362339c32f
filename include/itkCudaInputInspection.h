// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaInputInspection_h
#define itkCudaInputInspection_h

// What a filter can learn about its inputs without knowing their types, and without moving their pixels.

#include "itkProcessObject.h"
#include "cudaseg/runtime/workload.h"

#include <cstdint>
#include <optional>

namespace itk
{
/** Whether a data object is an image, as opposed to a constant or a table. */
bool
CudaIsImage(const DataObject * data);

enum class CudaJobExtent
{
  RequestedRegion,
  WholeImage
};

/** The work and the transfers of a filter's next run. An input that the device already holds needs no transfer, nor
 * does an output that is kept there. */
cudaseg::Workload
CudaEstimateWorkload(const ProcessObject & process, double secondsPerPixel, CudaJobExtent extent);

/** When a parameter or an image upstream of a filter last changed. Unlike the pipeline's modification time, it does not
 * move when a source only makes another piece of the same image. The input `ignored` is left out. */
ModifiedTimeType
CudaUpstreamChangeTime(const ProcessObject & process, const DataObject * ignored = nullptr);

/** Changes when an image's pixels are written, and not when they are downloaded. There is none for a data object that
 * is not an image, or for host pixels of a type that cannot be inspected. */
std::optional<uint64_t>
CudaFingerprintImage(const DataObject & data, int threads);

struct CudaInputFingerprint
{
  uint64_t value = 0;
  bool     isComplete = true; ///< False if an image had a pixel type that cannot be inspected.
};

/** Changes when the pixels that a filter would now read have changed, whether or not Modified() was called. An input
 * that its source would have to make again is represented by that source's inputs. `ignored` is left out. */
CudaInputFingerprint
CudaFingerprintInputs(const ProcessObject & process, int threads, const DataObject * ignored = nullptr);
} // namespace itk

#endif
