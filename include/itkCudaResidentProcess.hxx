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
template <typename TPass>
void
CudaResidentProcess<TParent>::ResetOnFailure(const TPass & pass)
{
  try
  {
    pass();
  }
  catch (...)
  {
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
  this->PrepareOutputs();
  this->m_Updating = true;
  this->ResetOnFailure([this] {
    if (!this->PullsItsOwnInputs())
    {
      this->PullInputs();
    }
    this->InvokeEvent(StartEvent());
    this->SetAbortGenerateData(false);
    this->GenerateData();
    this->InvokeEvent(EndEvent());
  });
  for (const auto & output : this->GetOutputs())
  {
    if (output)
    {
      output->DataHasBeenGenerated();
    }
  }
  this->ReleaseInputs();
  this->m_Updating = false;
  for (const auto & output : this->GetOutputs())
  {
    CudaResidentData::RefreshHostReaders(output);
  }
}

template <typename TParent>
void
CudaResidentProcess<TParent>::PullInputs()
{
  const auto inputs = this->GetInputs();
  const auto pull = [&](DataObject * input) {
    if (inputs.size() > 1) // Branches that share a source may have asked it for different regions.
    {
      input->PropagateRequestedRegion();
    }
    CudaResidentData::Pull(input);
  };
  for (const auto & input : inputs)
  {
    if (input)
    {
      pull(input);
    }
  }
  // One input's pipeline may have consumed another input, in place or under ReleaseDataFlag.
  for (const auto & input : inputs)
  {
    if (input && input->GetDataReleased())
    {
      pull(input);
    }
  }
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
    this->InvokeEvent(AbortEvent());
    throw ProcessAborted(__FILE__, __LINE__);
  }
  catch (...)
  {
    this->DiscardOutputs();
    throw;
  }
  this->UpdateProgress(1.0F);
}

template <typename TParent>
void
CudaResidentProcess<TParent>::ExecuteWithFallback()
{
  const cudaseg::Backend backend = this->GetBackend();
  try
  {
    this->ExecuteOn(backend);
  }
  catch (const cudaseg::Error & error)
  {
    if (backend != cudaseg::Backend::Auto || error.Kind() != cudaseg::ErrorKind::OutOfDeviceMemory)
    {
      throw;
    }
    itkWarningMacro("Running on the CPU: " << error.what());
    this->ExecuteOn(cudaseg::Backend::Cpu);
    m_BackendNote = error.what();
  }
}

template <typename TParent>
void
CudaResidentProcess<TParent>::ExecuteOn(cudaseg::Backend backend)
{
  const auto progress = [this](double fraction) {
    this->UpdateProgress(static_cast<float>(fraction));
    return !this->GetAbortGenerateData();
  };
  CudaExecution execution({ backend, CudaThreadLimit(*this), m_Device, progress, nullptr });
  m_LastBackend = execution.GetContext().GetBackend();
  m_BackendNote = execution.GetContext().Note();
  execution.GetContext().BeginPhase(0);
  this->Execute(execution);
  execution.Finish();
}

template <typename TParent>
void
CudaResidentProcess<TParent>::DiscardOutputs()
{
  for (const auto & output : this->GetOutputs())
  {
    if (output)
    {
      output->ReleaseData();
    }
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
