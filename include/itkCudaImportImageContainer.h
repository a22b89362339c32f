// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaImportImageContainer_h
#define itkCudaImportImageContainer_h

#include "itkCudaSegmentationError.h"
#include "itkImportImageContainer.h"
#include "cudaseg/runtime/mirror.h"

namespace itk
{
/** \class CudaImportImageContainer
 * \brief A pixel container that may also have a copy on a device.
 *
 * Images that share the container share that copy, and the record of which side is current. The base class's accessors
 * are not virtual, so only calls through this type can bring the host up to date. CudaResidentImage covers the rest.
 *
 * \ingroup CudaSegmentation
 */
template <typename TElementIdentifier, typename TElement>
class ITK_TEMPLATE_EXPORT CudaImportImageContainer : public ImportImageContainer<TElementIdentifier, TElement>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaImportImageContainer);

  using Self = CudaImportImageContainer;
  using Superclass = ImportImageContainer<TElementIdentifier, TElement>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaImportImageContainer);

  /** Makes the host's copy current, and leaves the device's valid. */
  void
  UpdateHost() const
  {
    CudaTranslateErrors("CudaImportImageContainer", [this] { m_Mirror.ReadHost(HostArrayOf(this)); });
  }

  /** Host memory for writing. */
  TElement *
  GetBufferPointer()
  {
    this->UpdateHost();
    m_Mirror.WriteHost(HostArrayOf(this));
    return Superclass::GetBufferPointer();
  }

  TElement &
  operator[](const TElementIdentifier id)
  {
    return this->GetBufferPointer()[id];
  }

  const TElement &
  operator[](const TElementIdentifier id) const
  {
    this->UpdateHost();
    return Superclass::operator[](id);
  }

  cudaseg::Mirror &
  GetMirror() const
  {
    return m_Mirror;
  }

  /** The host memory of any container, which may be null, as it stands. */
  static cudaseg::Mirror::HostArray
  HostArrayOf(const Superclass * container)
  {
    if (container == nullptr)
    {
      return {};
    }
    return { const_cast<Superclass *>(container)->GetBufferPointer(), container->Size() * sizeof(TElement) };
  }

protected:
  CudaImportImageContainer() = default;
  ~CudaImportImageContainer() override = default;

  /** The pages are not touched, so an image that stays on the device takes only address space on the host. */
  TElement *
  AllocateElements(TElementIdentifier size, bool initialize) const override
  {
    this->UpdateHost(); // Reserve and Squeeze go on to copy the old contents.
    TElement * elements = Superclass::AllocateElements(size, initialize);
    cudaseg::AdviseHugePages(elements, size * sizeof(TElement));
    return elements;
  }

  void
  DeallocateManagedMemory() override
  {
    m_Mirror.Release();
    Superclass::DeallocateManagedMemory();
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "Residency: " << m_Mirror.GetResidency() << '\n';
  }

private:
  mutable cudaseg::Mirror m_Mirror;
};
} // namespace itk

#endif
