// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaResidentData_h
#define itkCudaResidentData_h

#include "itkDataObject.h"

namespace itk
{
/** \class CudaResidentData
 * \brief The side of a CudaResidentImage that the pipeline sees, whatever its pixel type.
 * \ingroup CudaSegmentation
 */
class CudaResidentData
{
public:
  /** Opts out of the safe default. Update() then leaves the pixels on the device, and the device's copy is trusted
   * until the host is written through this type or Modified() is called. */
  void
  SetKeepOnDevice(bool keep)
  {
    m_KeepOnDevice = keep;
  }
  bool
  GetKeepOnDevice() const
  {
    return m_KeepOnDevice;
  }
  void
  KeepOnDeviceOn()
  {
    m_KeepOnDevice = true;
  }
  void
  KeepOnDeviceOff()
  {
    m_KeepOnDevice = false;
  }

  /** Makes the host's copy current, and leaves the device's valid. */
  virtual void
  UpdateHost() const = 0;

  /** Brings the pixels to the host, and frees the device's copy. */
  virtual void
  ReleaseDeviceMemory() = 0;

  /** Brings a filter's input up to date, on whichever side its source writes. */
  static void
  Pull(DataObject * input);

  /** Says that the user now holds `data`, and can read and write its host memory unseen. Other types are ignored. */
  static void
  HandOver(DataObject * data);

  /** After a filter has run, downloads an output that the user holds, or that a stock filter has already pulled. */
  static void
  RefreshHostReaders(DataObject * output);

protected:
  CudaResidentData() = default;
  virtual ~CudaResidentData();

  virtual void
  UpdateOutputDataOnEitherSide() = 0;

  /** Hands over `data` and the other outputs of its source. */
  static void
  HandOverWithSiblings(DataObject * data);

  bool m_HandedOver{ false };

  /** Whether the last Pull ran the source, so that nobody has had the chance to write the host since. */
  bool m_JustGenerated{ false };

  /** The pipeline's modification time when a stock filter last pulled the image. */
  ModifiedTimeType m_StockPullTime{ 0 };

private:
  bool m_KeepOnDevice{ false };
};
} // namespace itk

#endif
