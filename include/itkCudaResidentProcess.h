// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaResidentProcess_h
#define itkCudaResidentProcess_h

#include "itkCudaExecution.h"
#include "itkCudaInputInspection.h"
#include "itkCudaPipelineScope.h"
#include "itkProcessObject.h"
#include "cudaseg/runtime/costs.h"

#include <optional>
#include <string>
#include <utility>

namespace itk
{
/** The number of threads that ITK's limits allow a filter. */
int
CudaThreadLimit(const ProcessObject & process);

/** The bodies of CudaResidentProcess::PullInputs and FetchInputs. */
void
CudaPullInputs(ProcessObject & process);
void
CudaFetchInputs(ProcessObject & process);

/** \class CudaResidentProcess
 * \brief Adds to a kind of ProcessObject the choice of back end, and inputs that may stay on the device.
 *
 * Filters that make images derive from CudaResidentImageFilter. This class serves those that only measure them.
 *
 * \ingroup CudaSegmentation
 */
template <typename TParent>
class ITK_TEMPLATE_EXPORT CudaResidentProcess : public TParent
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaResidentProcess);

  using Self = CudaResidentProcess;
  using Superclass = TParent;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkOverrideGetNameOfClassMacro(CudaResidentProcess);

  /** Where to run. Until it is set, cudaseg::GetDefaultBackend() decides. */
  void
  SetBackend(cudaseg::Backend backend);
  cudaseg::Backend
  GetBackend() const
  {
    return m_Backend ? *m_Backend : CudaTranslateErrors(this->GetNameOfClass(), cudaseg::GetDefaultBackend);
  }

  /** Which GPU to use. The default, -1, is the calling thread's current device. */
  itkSetMacro(Device, int);
  itkGetConstMacro(Device, int);

  /** Where the last run was: Cpu or Cuda, or Auto before the first. */
  itkGetConstMacro(LastBackend, cudaseg::Backend);

  /** Why Auto took the CPU in the last run; otherwise empty. */
  itkGetConstReferenceMacro(BackendNote, std::string);

  /** The three passes of an update. Unlike ProcessObject's, they reset this filter after a failure upstream, so that
   * the next update runs; and the last does not bring the inputs to the host. */
  void
  UpdateOutputInformation() override;
  void
  PropagateRequestedRegion(DataObject * output) override;
  void
  UpdateOutputData(DataObject * output) override;

  /** Every change of an input comes through here, so it also renews the filter's tokens for them. */
  void
  Modified() const override;

protected:
  CudaResidentProcess() = default;
  ~CudaResidentProcess() override = default;

  /** Does the work. If the GPU fails under Auto, it is called again for the CPU. */
  virtual void
  Execute(CudaExecution & execution) = 0;

  /** The seconds that one CPU thread takes for a pixel, by which Auto judges the job. */
  virtual double
  GetSecondsPerPixel() const
  {
    return cudaseg::cost::Everyday;
  }

  /** The job that Auto chooses a back end for. By default it is the inputs' requested regions. */
  virtual cudaseg::Workload
  EstimateWorkload()
  {
    return CudaEstimateWorkload(*this, this->GetSecondsPerPixel(), CudaJobExtent::RequestedRegion);
  }

  /** Why Auto should take the CPU for the run that is about to start, or "" to try the GPU. */
  virtual std::string
  ChooseCpuReason()
  {
    return cudaseg::IsWorthAGpu(this->EstimateWorkload(), CudaThreadLimit(*this)) ? "" : cudaseg::SmallJobNote;
  }

  /** Called when the GPU has failed under Auto, before the run starts again on the CPU. */
  virtual void
  PrepareForCpu(const cudaseg::Error &)
  {}

  /** The last step of a run, which downloads the outputs that must be on the host. */
  virtual void
  DeliverOutputs();

  /** A filter that says yes calls PullInputs from Execute, for as many regions as it likes. */
  virtual bool
  PullsItsOwnInputs() const
  {
    return false;
  }

  /** Brings the inputs' requested regions up to date, each on the side where its source writes. */
  void
  PullInputs()
  {
    CudaPullInputs(*this);
  }

  /** Brings inputs that have been pulled to the host. Those that the GPU has lost are computed again. */
  void
  FetchInputs()
  {
    CudaFetchInputs(*this);
  }

  /** Whether the outputs are being written. */
  bool
  IsExecuting() const
  {
    return m_Stage == Stage::Executing;
  }

  /** After a failure, releases whatever may hold half-written pixels, so that the next update starts afresh. */
  virtual void
  DiscardOutputs();

  void
  GenerateData() override;

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

private:
  enum class Stage
  {
    Idle,
    Pulling,
    Executing,
    Executed
  };

  template <typename TPass>
  void
  ResetOnFailure(const TPass & pass);

  void
  ExecuteWithFallback();
  void
  ExecuteOn(cudaseg::Backend backend, const std::string & cpuReason);
  void
  ContinueOnCpu(const cudaseg::Error & cause);

  /** A CudaResidentData::Regenerate. */
  static bool
  RegenerateOnCpu(ProcessObject & source, DataObject & output, const cudaseg::Error & cause);

  /** Calls the observers, whose code is the user's. */
  void
  Notify(const EventObject & event);
  void
  NotifyProgress(float fraction);

  std::optional<cudaseg::Backend> m_Backend;
  int                             m_Device{ -1 };
  cudaseg::Backend                m_LastBackend{ cudaseg::Backend::Auto };
  std::string                     m_BackendNote;

  Stage                         m_Stage{ Stage::Idle };
  std::optional<cudaseg::Error> m_OutputLoss; ///< Set for a run that replaces an output that the GPU has lost.
  mutable std::vector<std::shared_ptr<const void>> m_InputTokens;
};
} // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#  include "itkCudaResidentProcess.hxx"
#endif

#endif
