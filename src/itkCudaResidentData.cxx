// SPDX-License-Identifier: Apache-2.0
#include "itkCudaResidentData.h"

#include "itkCudaInputInspection.h"
#include "itkCudaPipelineScope.h"
#include "itkCudaResidentProcess.h"
#include "itkCudaSegmentationError.h"
#include "itkMultiThreaderBase.h"

namespace itk
{
namespace
{
/** `data` and the other outputs of its source. */
std::vector<DataObject *>
WithSiblings(DataObject * data)
{
  const auto source = data->GetSource();
  return source ? CudaOutputsOf(*source) : std::vector<DataObject *>{ data };
}

/** Sets a flag for as long as it lives. */
template <typename TFlag>
class RaisedFlag
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(RaisedFlag);

  explicit RaisedFlag(TFlag & flag)
    : m_Flag(flag)
  {
    m_Flag = true;
  }
  ~RaisedFlag() { m_Flag = false; }

private:
  TFlag & m_Flag;
};

template <typename TFlag>
RaisedFlag(TFlag &) -> RaisedFlag<TFlag>;
} // namespace

struct CudaResidentData::Origin
{
  struct Input
  {
    ModifiedTimeType        updateTime;
    std::optional<uint64_t> fingerprint;
  };

  explicit Origin(const ProcessObject & source)
    : sourceTime(source.GetMTime())
    , upstreamTime(CudaUpstreamChangeTime(source))
  {
    for (const DataObject * input : CudaInputsOf(source))
    {
      inputs.push_back({ input->GetUpdateMTime(), CudaFingerprintImage(*input, CudaThreadLimit(source)) });
    }
  }

  ModifiedTimeType   sourceTime;
  ModifiedTimeType   upstreamTime;
  std::vector<Input> inputs;
};

CudaResidentData::~CudaResidentData() = default;

int
CudaResidentData::GetFingerprintThreads()
{
  return static_cast<int>(MultiThreaderBase::GetGlobalDefaultNumberOfThreads());
}

void
CudaResidentData::Download(bool allOrNothing) const
{
  cudaseg::Mirror::DownloadOptions options;
  options.allOrNothing = allOrNothing;
  // The fingerprint serves only those of our filters that read the image.
  options.fingerprintThreads = this->CountConsumers() > 0 ? GetFingerprintThreads() : 0;
  this->GetMirror().ReadHost(this->GetHostArray(), options);
}

bool
CudaResidentData::IsOriginUnchanged(const ProcessObject & source) const
{
  const std::vector<DataObject *> inputs = CudaInputsOf(source);
  if (source.GetMTime() != m_Origin->sourceTime || CudaUpstreamChangeTime(source) != m_Origin->upstreamTime ||
      inputs.size() != m_Origin->inputs.size())
  {
    return false;
  }
  for (size_t index = 0; index < inputs.size(); ++index)
  {
    const DataObject & input = *inputs[index];
    const auto *       resident = dynamic_cast<const CudaResidentData *>(&input);
    Origin::Input      then = m_Origin->inputs[index];
    if (resident != nullptr && resident->m_Replacement.time != 0 && resident->m_Replacement.lostTime == then.updateTime)
    {
      then = { resident->m_Replacement.time, resident->m_Replacement.fingerprint };
    }
    if (!input.GetDataReleased() && input.GetUpdateMTime() == then.updateTime)
    {
      if (CudaFingerprintImage(input, CudaThreadLimit(source)) != then.fingerprint)
      {
        return false;
      }
    }
    // An input that has been released, or made again since, is judged by what it is made from.
    else if (resident != nullptr && resident->m_Origin && input.GetSource() &&
             !resident->IsOriginUnchanged(*input.GetSource()))
    {
      return false;
    }
  }
  return true;
}

void
CudaResidentData::Fetch() const
{
  const std::lock_guard lock(m_FetchMutex);
  try
  {
    this->Download(false);
  }
  catch (const cudaseg::Error & error)
  {
    auto &     image = const_cast<DataObject &>(dynamic_cast<const DataObject &>(*this));
    const auto source = image.GetSource();
    if (error.IsOfTheGpu() && source && m_Regenerate != nullptr && m_Origin && !m_Regenerating)
    {
      const RaisedFlag        regenerating(m_Regenerating);
      const CudaPipelineScope scope(CudaPipelineScope::OwnCode);
      if (!this->IsOriginUnchanged(*source))
      {
        const cudaseg::Error refusal(
          error.Kind(),
          std::string(error.what()) + "; the CPU cannot make the same pixels again, because their filter or its inputs "
                                      "have changed since it ran; call Modified() on that filter and update it");
        throw CudaSegmentationError(__FILE__, __LINE__, refusal, "CudaResidentImage");
      }
      const ModifiedTimeType lostTime = image.GetUpdateMTime();
      if (m_Regenerate(*source, image, error))
      {
        if (image.GetUpdateMTime() != lostTime) // Otherwise the source's update has yet to end.
        {
          m_Replacement = { lostTime, image.GetUpdateMTime(), CudaFingerprintImage(image, GetFingerprintThreads()) };
        }
        return;
      }
    }
    throw CudaSegmentationError(__FILE__, __LINE__, error, "CudaResidentImage");
  }
}

void
CudaResidentData::FetchForNewHolder() const noexcept
{
  if (m_KeepOnDevice || m_Regenerate == nullptr || CudaPipelineScope::IsInOwnCode())
  {
    return;
  }
  try
  {
    this->Fetch();
  }
  catch (const std::exception & error) // A smart pointer cannot throw. An access to the pixels tries again.
  {
    itkGenericOutputMacro("An image could not be brought to the host: " << error.what());
  }
}

void
CudaResidentData::Pull(DataObject * input)
{
  const CudaPipelineScope scope(CudaPipelineScope::UsersCode);
  if (auto * resident = dynamic_cast<CudaResidentData *>(input))
  {
    resident->UpdateOutputDataOnEitherSide();
  }
  else
  {
    input->UpdateOutputData();
  }
}

void
CudaResidentData::HandOver(DataObject * data)
{
  if (auto * resident = dynamic_cast<CudaResidentData *>(data))
  {
    resident->m_UserHasPointer = true;
    if (!resident->m_KeepOnDevice)
    {
      resident->ReleaseDeviceMemory(); // Results that the user collects would otherwise fill the device.
    }
  }
}

void
CudaResidentData::ClaimWithSiblings(DataObject * data)
{
  for (DataObject * output : WithSiblings(data))
  {
    if (auto * resident = dynamic_cast<CudaResidentData *>(output))
    {
      resident->m_UserHasPointer = true;
    }
  }
}

void
CudaResidentData::HandOverWithSiblings(DataObject * data)
{
  for (DataObject * output : WithSiblings(data))
  {
    HandOver(output);
  }
}

void
CudaResidentData::Show(const DataObject * data)
{
  // Without pixels, the pointer is most likely on its way to the next filter's SetInput.
  const auto * resident = dynamic_cast<const CudaResidentData *>(data);
  if (resident != nullptr && !resident->m_KeepOnDevice && resident->GetHostArray().bytes > 0)
  {
    resident->m_UserHasPointer = true;
    resident->UpdateHost();
  }
}

std::shared_ptr<const void>
CudaResidentData::GetConsumerToken(const DataObject * input)
{
  const auto * resident = dynamic_cast<const CudaResidentData *>(input);
  return resident != nullptr ? resident->m_ConsumerToken : nullptr;
}

void
CudaResidentData::Deliver(DataObject * output, const Delivery & delivery)
{
  auto * resident = dynamic_cast<CudaResidentData *>(output);
  if (resident == nullptr || resident->GetMirror().GetResidency() != cudaseg::Residency::Device)
  {
    return;
  }
  // The source has one reference, and each of our filters that reads the image has another.
  const bool isHeld = resident->m_UserHasPointer || output->GetReferenceCount() > 1 + resident->CountConsumers();
  const bool keep = resident->m_KeepOnDevice;
  bool       download = !keep && (isHeld || delivery.isIrreplaceable);
  if (!download && delivery.overwritesInput) // The input must stay in the host memory until the last delivery.
  {
    download = resident->GetMirror().ExposesStaleHost() && !resident->CanMoveHostMemory(keep);
  }
  else if (!download)
  {
    resident->GuardHostMemory(keep);
    download = resident->GetMirror().ExposesStaleHost();
  }
  if (download)
  {
    resident->Download(delivery.overwritesInput);
  }
}

void
CudaResidentData::SetRegenerate(const ProcessObject & source, Regenerate regenerate, bool mayUseCpu)
{
  std::shared_ptr<const Origin> origin;
  for (DataObject * output : CudaOutputsOf(source))
  {
    if (auto * resident = dynamic_cast<CudaResidentData *>(output))
    {
      const bool isAtRisk = mayUseCpu && resident->GetMirror().GetResidency() == cudaseg::Residency::Device;
      if (isAtRisk && !origin)
      {
        origin = std::make_shared<Origin>(source);
      }
      resident->m_Regenerate = regenerate;
      resident->m_Origin = isAtRisk ? origin : nullptr;
    }
  }
}

void
CudaResidentData::WithBufferedRegionRequested(DataObject & output, const std::function<void()> & update)
{
  dynamic_cast<CudaResidentData &>(output).UpdateBufferedRegion(update);
}

void
CudaResidentData::MarkGenerated(DataObject * output)
{
  bool             unused = false;
  auto *           resident = dynamic_cast<CudaResidentData *>(output);
  const RaisedFlag marking(resident != nullptr ? resident->m_MarkingGenerated : unused);
  output->DataHasBeenGenerated();
}

cudaseg::Mirror *
CudaResidentData::MirrorOf(const DataObject * data)
{
  const auto * resident = dynamic_cast<const CudaResidentData *>(data);
  return resident != nullptr ? &resident->GetMirror() : nullptr;
}
} // namespace itk
