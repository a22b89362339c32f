// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaResidentProcess_hxx
#define itkCudaResidentProcess_hxx

namespace itk
{
template <typename TParent>
void
CudaResidentProcess<TParent>::SetBackend(cudaseg::Backend backend)
{
  if (m_Backend != backend)
  {
    m_Backend = backend;
    this->Modified();
  }
}

template <typename TParent>
void
CudaResidentProcess<TParent>::Modified() const
{
  m_InputTokens.clear();
  for (const DataObject * input : CudaInputsOf(*this))
  {
    m_InputTokens.push_back(CudaResidentData::GetConsumerToken(input));
  }
  Superclass::Modified();
}

template <typename TParent>
template <typename TPass>
void
CudaResidentProcess<TParent>::ResetOnFailure(const TPass & pass)
{
  const CudaPipelineScope scope(CudaPipelineScope::OwnCode);
  try
  {
    pass();
  }
  catch (...)
  {
    m_Stage = Stage::Idle;
    m_OutputLoss.reset();
    this->ResetPipeline();
    throw;
  }
}

template <typename TParent>
void
CudaResidentProcess<TParent>::UpdateOutputInformation()
{
  this->ResetOnFailure([this] { Superclass::UpdateOutputInformation(); });
}

template <typename TParent>
void
CudaResidentProcess<TParent>::PropagateRequestedRegion(DataObject * output)
{
  this->ResetOnFailure([this, output] { Superclass::PropagateRequestedRegion(output); });
}

template <typename TParent>
void
CudaResidentProcess<TParent>::UpdateOutputData(DataObject *)
{
  if (this->m_Updating) // The pipeline has a loop.
  {
    return;
  }
  this->ResetOnFailure([this] {
    this->PrepareOutputs();
    this->m_Updating = true;
    m_Stage = Stage::Pulling;
    if (!this->PullsItsOwnInputs())
    {
      this->PullInputs();
    }
    this->Notify(StartEvent());
    this->SetAbortGenerateData(false);
    this->GenerateData();
    this->Notify(EndEvent());
    for (DataObject * output : CudaOutputsOf(*this))
    {
      CudaResidentData::MarkGenerated(output);
    }
    this->ReleaseInputs();
  });
  this->m_Updating = false;
  m_Stage = Stage::Idle;
}

template <typename TParent>
void
CudaResidentProcess<TParent>::Notify(const EventObject & event)
{
  const CudaPipelineScope scope(CudaPipelineScope::UsersCode);
  this->InvokeEvent(event);
}

template <typename TParent>
void
CudaResidentProcess<TParent>::NotifyProgress(float fraction)
{
  const CudaPipelineScope scope(CudaPipelineScope::UsersCode);
  this->UpdateProgress(fraction);
}

template <typename TParent>
void
CudaResidentProcess<TParent>::GenerateData()
{
  try
  {
    CudaTranslateErrors(this->GetNameOfClass(), [this] { this->ExecuteWithFallback(); });
  }
  catch (const cudaseg::Cancelled &)
  {
    this->DiscardOutputs();
    this->Notify(AbortEvent());
    throw ProcessAborted(__FILE__, __LINE__);
  }
  catch (...)
  {
    this->DiscardOutputs();
    throw;
  }
  this->NotifyProgress(1.0F);
}

template <typename TParent>
void
CudaResidentProcess<TParent>::ExecuteWithFallback()
{
  if (const auto loss = std::exchange(m_OutputLoss, std::nullopt))
  {
    this->ContinueOnCpu(*loss);
    return;
  }
  if (const cudaseg::Backend backend = this->GetBackend(); backend != cudaseg::Backend::Auto)
  {
    this->ExecuteOn(backend, "");
    return;
  }
  try
  {
    const std::string reason = this->ChooseCpuReason();
    this->ExecuteOn(reason.empty() ? cudaseg::Backend::Auto : cudaseg::Backend::Cpu, reason);
  }
  catch (const cudaseg::Error & error)
  {
    if (!error.IsOfTheGpu())
    {
      throw;
    }
    this->ContinueOnCpu(error);
  }
}

template <typename TParent>
void
CudaResidentProcess<TParent>::ContinueOnCpu(const cudaseg::Error & cause)
{
  this->PrepareForCpu(cause);
  for (const DataObject * input : CudaInputsOf(*this))
  {
    if (input->GetDataReleased() && !input->GetSource() && CudaIsImage(input))
    {
      throw cudaseg::Error(
        cause.Kind(), std::string(cause.what()) + "; the CPU cannot take over, because an input has been released");
    }
  }
  itkWarningMacro("Running on the CPU: " << cause.what());
  this->ExecuteOn(cudaseg::Backend::Cpu, cause.what());
}

template <typename TParent>
void
CudaResidentProcess<TParent>::ExecuteOn(cudaseg::Backend backend, const std::string & cpuReason)
{
  const auto progress = [this](double fraction) {
    this->NotifyProgress(static_cast<float>(fraction));
    return !this->GetAbortGenerateData();
  };
  m_Stage = Stage::Executing;
  {
    CudaExecution      execution({ backend, CudaThreadLimit(*this), m_Device, progress, nullptr });
    cudaseg::Context & context = execution.GetContext();
    m_LastBackend = context.GetBackend();
    m_BackendNote = cpuReason.empty() ? context.Note() : cpuReason;
    if (!context.OnDevice() && !this->PullsItsOwnInputs())
    {
      this->FetchInputs();
    }
    context.BeginPhase(0);
    this->Execute(execution);
    execution.Finish();
  }
  this->DeliverOutputs();
  m_Stage = Stage::Executed;
}

template <typename TParent>
void
CudaResidentProcess<TParent>::DeliverOutputs()
{
  CudaResidentData::Delivery delivery;
  for (const DataObject * input : CudaInputsOf(*this))
  {
    if (input->ShouldIReleaseData() && !input->GetSource() && CudaIsImage(input))
    {
      delivery.isIrreplaceable = this->GetBackend() == cudaseg::Backend::Auto;
    }
  }
  for (DataObject * output : CudaOutputsOf(*this))
  {
    CudaResidentData::Deliver(output, delivery);
  }
  CudaResidentData::SetRegenerate(*this, &Self::RegenerateOnCpu, this->GetBackend() == cudaseg::Backend::Auto);
}

template <typename TParent>
bool
CudaResidentProcess<TParent>::RegenerateOnCpu(ProcessObject & source, DataObject & output, const cudaseg::Error & cause)
{
  auto * self = dynamic_cast<Self *>(&source);
  if (self == nullptr || self->GetBackend() != cudaseg::Backend::Auto ||
      (self->m_Stage != Stage::Idle && self->m_Stage != Stage::Executed))
  {
    return false;
  }
  if (self->m_Stage == Stage::Executed) // An observer of this filter is reading, and the inputs are still there.
  {
    self->m_OutputLoss = cause;
    self->GenerateData();
    return true;
  }
  CudaResidentData::WithBufferedRegionRequested(output, [&] {
    self->PropagateRequestedRegion(&output);
    self->m_OutputLoss = cause;
    self->UpdateOutputData(&output);
  });
  return true;
}

template <typename TParent>
void
CudaResidentProcess<TParent>::DiscardOutputs()
{
  for (DataObject * output : CudaOutputsOf(*this))
  {
    output->ReleaseData();
  }
}

template <typename TParent>
void
CudaResidentProcess<TParent>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "Backend: " << (m_Backend ? cudaseg::ToString(*m_Backend) : "default") << '\n';
  os << indent << "Device: " << m_Device << '\n';
  os << indent << "LastBackend: " << m_LastBackend << '\n';
  os << indent << "BackendNote: " << m_BackendNote << '\n';
}
} // namespace itk

#endif
