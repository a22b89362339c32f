// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaExecution_h
#define itkCudaExecution_h

#include "itkCudaResidentImage.h"
#include "cudaseg/primitives/crop.h"
#include "cudaseg/runtime/buffer.h"

#include <vector>

namespace itk
{
template <typename TPixel, unsigned int VImageDimension>
class VectorImage;

/** \class CudaExecution
 * \brief One run of a filter on one back end. It turns images into the dense arrays that the engine takes.
 *
 * The pointers are to host or to device memory, as the context says, and are valid until the run ends.
 *
 * \ingroup CudaSegmentation
 */
class CudaExecution
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaExecution);

  explicit CudaExecution(cudaseg::ContextOptions options);
  ~CudaExecution();

  cudaseg::Context &
  GetContext()
  {
    return m_Context;
  }

  template <unsigned int VDimension>
  static cudaseg::Shape
  ShapeOf(const ImageRegion<VDimension> & region)
  {
    static_assert(VDimension == 2 || VDimension == 3, "CudaSegmentation filters take 2D and 3D images.");
    const auto size = [&](unsigned int axis) {
      return axis < VDimension ? static_cast<int64_t>(region.GetSize(axis)) : 1;
    };
    return { size(0), size(1), size(2) };
  }

  /** One region's place within another, in the engine's terms. */
  template <unsigned int VDimension>
  static cudaseg::Window
  WindowOf(const ImageRegion<VDimension> & part, const ImageRegion<VDimension> & whole)
  {
    const auto corner = [&](unsigned int axis) {
      return axis < VDimension ? part.GetIndex(axis) - whole.GetIndex(axis) : 0;
    };
    return { ShapeOf(whole), { corner(0), corner(1), corner(2) }, ShapeOf(part) };
  }

  /** The pixels of a region that the image has buffered. Null for a null image. */
  template <typename TPixel, unsigned int VDimension>
  const TPixel *
  Read(const Image<TPixel, VDimension> * image, const ImageRegion<VDimension> & region)
  {
    if (image == nullptr)
    {
      return nullptr;
    }
    using Resident = CudaResidentImage<TPixel, VDimension>;
    const auto * resident = dynamic_cast<const Resident *>(image);
    if (resident != nullptr && !m_Context.OnDevice())
    {
      resident->UpdateHost(); // It comes first because a source that runs again may bring a new container.
    }
    Storage storage{ Resident::ResidentContainer::HostArrayOf(image->GetPixelContainer()), nullptr, false };
    if (resident != nullptr)
    {
      storage.mirror = resident->m_Mirror;
      storage.trusted = resident->TrustsDeviceCopy();
    }
    else if (const auto * container =
               dynamic_cast<const typename Resident::ResidentContainer *>(image->GetPixelContainer()))
    {
      container->UpdateHost();
    }
    return static_cast<const TPixel *>(
      this->Read(storage, sizeof(TPixel), WindowOf(region, image->GetBufferedRegion())));
  }

  /** The same for an image whose pixels' components lie next to each other. */
  template <typename TComponent, unsigned int VDimension>
  const TComponent *
  Read(const VectorImage<TComponent, VDimension> * image, const ImageRegion<VDimension> & region)
  {
    const Storage storage{ CudaResidentImage<TComponent, VDimension>::ResidentContainer::HostArrayOf(
                             image->GetPixelContainer()),
                           nullptr,
                           false };
    return static_cast<const TComponent *>(this->Read(storage,
                                                      sizeof(TComponent) * image->GetNumberOfComponentsPerPixel(),
                                                      WindowOf(region, image->GetBufferedRegion())));
  }

  /** Allocates the requested region of a filter's output, and returns memory for all of `region`, which must contain
   * it. Every pixel must be written. What lies outside the requested region is cut off when the run ends. */
  template <typename TPixel, unsigned int VDimension>
  TPixel *
  Write(Image<TPixel, VDimension> * output, const ImageRegion<VDimension> & region)
  {
    auto & resident = dynamic_cast<CudaResidentImage<TPixel, VDimension> &>(*output);
    resident.SetBufferedRegion(resident.GetRequestedRegion());
    resident.Resize();
    return static_cast<TPixel *>(this->Write({ resident.GetHostArray(), resident.m_Mirror, true },
                                             sizeof(TPixel),
                                             WindowOf(resident.GetBufferedRegion(), region)));
  }

  /** Whether a filter may write its result over this image's pixels. */
  template <typename TPixel, unsigned int VDimension>
  static bool
  MayOverwrite(const Image<TPixel, VDimension> * image)
  {
    const auto * resident = dynamic_cast<const CudaResidentImage<TPixel, VDimension> *>(image);
    return resident == nullptr || !resident->m_Mirror->IsImported();
  }

  /** Completes the outputs, and waits for the device. */
  void
  Finish();

private:
  struct Storage
  {
    cudaseg::Mirror::HostArray host;
    cudaseg::Mirror *          mirror;  ///< Null for a plain image.
    bool                       trusted; ///< Whether a device copy needs no check against the host's.
  };

  /** A window and the two arrays that it is copied between. */
  struct Crop
  {
    const void *    from;
    void *          to;
    size_t          pixelBytes;
    cudaseg::Window window;
  };

  const void *
  Read(const Storage & storage, size_t pixelBytes, const cudaseg::Window & window);
  void *
  Write(const Storage & storage, size_t pixelBytes, const cudaseg::Window & window);

  const void *
  Dense(const void * pixels, size_t pixelBytes, const cudaseg::Window & window);
  const void *
  UploadOnce(const void * host, size_t pixelBytes, const cudaseg::Window & window);
  void *
  Temporary(size_t pixelBytes, const cudaseg::Shape & shape);

  cudaseg::Context                   m_Context;
  std::vector<cudaseg::Buffer<char>> m_Temporaries;
  std::vector<Crop>                  m_Uploads;
  std::vector<Crop>                  m_OutputCrops;
  std::vector<Storage>               m_DeviceOutputs;
};
} // namespace itk

#endif
