// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaImportImageContainer_h
#define itkCudaImportImageContainer_h

#include "itkCudaSegmentationError.h"
#include "itkImportImageContainer.h"
#include "cudaseg/runtime/mirror.h"

#include <type_traits>

namespace itk
{
/** \class CudaImportImageContainer
 * \brief A pixel container that may also have a copy on a device.
 *
 * Images that share the container share that copy, and the record of which side is current. The base class's accessors
 * are not virtual, so only calls through this type can bring the host up to date. CudaResidentImage covers the rest.
 * Memory comes from new[], as in ITK, until MoveToOwnPages. After that, any access to stale memory downloads it.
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
    if (m_Mirror.GetResidency() == cudaseg::Residency::Device)
    {
      CudaTranslateErrors("CudaImportImageContainer", [this] { m_Mirror.ReadHost(HostArrayOf(this)); });
    }
  }

  /** Host memory for writing. */
  TElement *
  GetBufferPointer()
  {
    this->UpdateHost();
    m_Mirror.SuspectHostWrite();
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

  /** Whether the container allocated its memory with new[], and is still the one to free it. */
  bool
  CanMoveToOwnPages() const
  {
    const TElement * elements = const_cast<Self *>(this)->GetImportPointer();
    return std::is_trivially_destructible_v<TElement> && elements != nullptr && elements == m_Allocated &&
           this->GetContainerManageMemory();
  }

  /** Exchanges stale host memory for pages that can be protected. They are not touched, so an image that stays on the
   * device takes only address space on the host. Nothing changes if there is no room. */
  void
  MoveToOwnPages()
  {
    if (auto * pages = static_cast<TElement *>(cudaseg::AllocateWholePages(this->Size() * sizeof(TElement))))
    {
      delete[] this->GetImportPointer();
      m_Allocated = nullptr;
      m_OwnPages = pages;
      Superclass::SetImportPointer(pages);
      this->SetCapacity(this->Size());
      m_Mirror.MoveHost(HostArrayOf(this));
    }
  }

  /** The host memory of any container, which may be null, as it stands. */
  static cudaseg::Mirror::HostArray
  HostArrayOf(const Superclass * container)
  {
    if (container == nullptr)
    {
      return {};
    }
    TElement *   elements = const_cast<Superclass *>(container)->GetBufferPointer();
    const auto * resident = dynamic_cast<const Self *>(container);
    return { elements, container->Size() * sizeof(TElement), resident != nullptr && resident->IsOwnPages(elements) };
  }

protected:
  CudaImportImageContainer() = default;
  ~CudaImportImageContainer() override { Self::DeallocateManagedMemory(); }

  TElement *
  AllocateElements(TElementIdentifier size, bool initialize) const override
  {
    this->UpdateHost(); // Reserve and Squeeze go on to copy the old contents.
    m_Allocated = Superclass::AllocateElements(size, initialize);
    cudaseg::AdviseHugePages(m_Allocated, size * sizeof(TElement));
    return m_Allocated;
  }

  void
  DeallocateManagedMemory() override
  {
    m_Mirror.Release();
    TElement * elements = this->GetImportPointer();
    if (this->IsOwnPages(elements))
    {
      if (this->GetContainerManageMemory())
      {
        cudaseg::FreeWholePages(elements);
      }
      Superclass::SetImportPointer(nullptr); // The base class would use delete[].
      m_OwnPages = nullptr;
    }
    else if (elements == m_Allocated) // Reserve allocates the next array before it frees the last.
    {
      m_Allocated = nullptr;
    }
    Superclass::DeallocateManagedMemory();
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "Residency: " << m_Mirror.GetResidency() << '\n';
  }

private:
  bool
  IsOwnPages(const TElement * elements) const
  {
    return elements != nullptr && elements == m_OwnPages;
  }

  mutable cudaseg::Mirror m_Mirror;

  /** What AllocateElements and MoveToOwnPages gave, as opposed to imported memory. */
  mutable TElement * m_Allocated{ nullptr };
  TElement *         m_OwnPages{ nullptr };
};
} // namespace itk

#endif
