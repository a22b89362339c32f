// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaResidentImage_h
#define itkCudaResidentImage_h

#include "itkCudaImportImageContainer.h"
#include "itkCudaResidentData.h"
#include "itkImage.h"

namespace itk
{
/** \class CudaResidentImage
 * \brief An itk::Image whose pixels move between the host and a GPU by themselves.
 *
 * Every output of this module's filters is one, even where its declared type is itk::Image. Between two of those
 * filters the pixels stay on the device. They come to the host when a stock filter pulls the image, when the user
 * calls Update(), or on any host access through this type.
 *
 * Writes to the host cannot all be seen: ITK's iterators write through the const buffer pointer, and SetPixel is not
 * virtual. So once the user holds the image (after their Update(), or when it has no source) a device copy is used only
 * if it is the only current one. KeepOnDeviceOn() opts out of this.
 *
 * GetNameOfClass() stays "Image", by which ITK's Python wrapping finds the type to cast to.
 *
 * \ingroup CudaSegmentation
 */
template <typename TPixel, unsigned int VImageDimension = 2>
class ITK_TEMPLATE_EXPORT CudaResidentImage
  : public Image<TPixel, VImageDimension>
  , public CudaResidentData
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaResidentImage);

  using Self = CudaResidentImage;
  using Superclass = Image<TPixel, VImageDimension>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using ConstWeakPointer = WeakPointer<const Self>;

  using typename Superclass::IndexType;
  using typename Superclass::PixelContainer;
  using ResidentContainer = CudaImportImageContainer<SizeValueType, TPixel>;

  template <typename UPixel, unsigned int UImageDimension = VImageDimension>
  struct Rebind
  {
    using Type = CudaResidentImage<UPixel, UImageDimension>;
  };

  template <typename UPixel, unsigned int UImageDimension = VImageDimension>
  using RebindImageType = CudaResidentImage<UPixel, UImageDimension>;

  itkNewMacro(Self);

  /** Which copies are current. */
  cudaseg::Residency
  GetResidency() const
  {
    return m_Mirror->GetResidency();
  }

  /** The device that holds a copy, or -1. */
  int
  GetDevice() const
  {
    return m_Mirror->GetDevice();
  }

  /** The buffered region in device memory, for reading, or for writing, which invalidates the host's copy.
   * `device` -1 is the one that holds the image, or else the current one. Work that the caller queues on the pointer,
   * on any stream, is waited for before the image is next copied or filtered. Ask again before each use.
   * Throws without a GPU. */
  const TPixel *
  GetConstDevicePointer(int device = -1) const;
  TPixel *
  GetDevicePointer(int device = -1);

  /** Takes the caller's device memory as the pixels of the buffered region, without a copy. It must stay valid while
   * the image uses it; `owner`, if given, is held for that long. Filters read it and never write it. Import it again
   * after changing it. */
  void
  ImportDevicePointer(TPixel * pixels, const std::shared_ptr<void> & owner = nullptr);

  void
  ReleaseDeviceMemory() override;

  void
  UpdateHost() const override
  {
    CudaTranslateErrors("CudaResidentImage", [this] { m_Mirror->ReadHost(this->GetHostArray()); });
  }

  /** Host access for reading. */
  const TPixel *
  GetBufferPointer() const override
  {
    return this->ForHostRead().GetPixelContainer() ? Superclass::GetBufferPointer() : nullptr;
  }
  const TPixel &
  GetPixel(const IndexType & index) const
  {
    return this->ForHostRead().GetPixel(index);
  }
  const TPixel &
  operator[](const IndexType & index) const
  {
    return this->GetPixel(index);
  }
  const PixelContainer *
  GetPixelContainer() const
  {
    return this->ForHostRead().GetPixelContainer();
  }

  /** Host access for writing, which invalidates the device's copy. */
  TPixel *
  GetBufferPointer() override
  {
    return this->ForHostWrite().GetPixelContainer() ? Superclass::GetBufferPointer() : nullptr;
  }
  TPixel &
  GetPixel(const IndexType & index)
  {
    return this->ForHostWrite().GetPixel(index);
  }
  TPixel &
  operator[](const IndexType & index)
  {
    return this->GetPixel(index);
  }
  PixelContainer *
  GetPixelContainer()
  {
    return this->ForHostWrite().GetPixelContainer();
  }
  void
  SetPixel(const IndexType & index, const TPixel & value)
  {
    this->ForHostWrite().SetPixel(index, value);
  }

  void
  FillBuffer(const TPixel & value);

  void
  Allocate(bool initializePixels = false) override;
  void
  Initialize() override;

  void
  Graft(const Superclass * image) override;

  /** The user's own update: afterwards the host's copy of every output of the source is current. */
  void
  Update() override;

  /** A pull by a stock filter, which may read the host in ways that cannot be seen. */
  void
  UpdateOutputData() override;

  /** Taken to mean that the host may have been written. It never discards the only current copy. */
  void
  Modified() const override;

protected:
  CudaResidentImage();
  ~CudaResidentImage() override = default;

  void
  Graft(const DataObject * data) override
  {
    Superclass::Graft(data);
  }

  void
  UpdateOutputDataOnEitherSide() override
  {
    Superclass::UpdateOutputData();
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

private:
  friend class CudaExecution;

  cudaseg::Mirror::HostArray
  GetHostArray() const
  {
    return ResidentContainer::HostArrayOf(Superclass::GetPixelContainer());
  }

  const Superclass &
  ForHostRead() const
  {
    Self::UpdateHost();
    return *this;
  }

  Superclass &
  ForHostWrite()
  {
    Self::UpdateHost();
    m_Mirror->WriteHost(this->GetHostArray());
    return *this;
  }

  /** Whether a device copy that equalled the host's still does, as far as can be known. `justPulled` is for a filter
   * that has pulled the image in the update that is running. */
  bool
  TrustsDeviceCopy(bool justPulled) const;

  /** Sizes the host memory to the buffered region. The pixels are kept only if their number stays. */
  void
  Resize();

  void *
  AccessDevice(int device, bool write) const;
  void
  UseNewContainer();
  void
  FollowContainer() const;

  /** The container's mirror. A plain container, which Graft or SetPixelContainer may bring, has none and gets ours. */
  mutable cudaseg::Mirror *      m_Mirror{ nullptr };
  mutable cudaseg::Mirror        m_MirrorOfPlainContainer;
  mutable const PixelContainer * m_FollowedContainer{ nullptr };
  bool                           m_Initializing{ false };
};
} // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#  include "itkCudaResidentImage.hxx"
#endif

#endif
