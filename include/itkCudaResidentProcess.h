// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaResidentProcess_h
#define itkCudaResidentProcess_h

#include "itkCudaExecution.h"
#include "itkProcessObject.h"

#include <optional>
#include <string>

namespace itk
{
/** The number of threads that ITK's limits allow a filter. */
int
CudaThreadLimit(const ProcessObject & process);

/** When a parameter or an image upstream of a filter last changed. Unlike the pipeline's modification time, it does not
 * move when a source only makes another piece of the same image. */
ModifiedTimeType
CudaUpstreamChangeTime(ProcessObject & process);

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

protected:
  CudaResidentProcess() = default;
  ~CudaResidentProcess() override = default;

  /** Does the work. If the device runs out of memory under Auto, it is called again for the CPU. */
  virtual void
  Execute(CudaExecution & execution) = 0;

  /** A filter that says yes calls PullInputs from Execute, for as many regions as it likes. */
  virtual bool
  PullsItsOwnInputs() const
  {
    return false;
  }

  /** Brings the inputs' requested regions up to date, each on the side where its source writes. */
  void
  PullInputs();

  /** After a failure, releases whatever may hold half-written pixels, so that the next update starts afresh. */
  virtual void
  DiscardOutputs();

  void
  GenerateData() override;

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

private:
  template <typename TPass>
  void
  ResetOnFailure(const TPass & pass);

  void
  ExecuteWithFallback();
  void
  ExecuteOn(cudaseg::Backend backend);

  std::optional<cudaseg::Backend> m_Backend;
  int                             m_Device{ -1 };
  cudaseg::Backend                m_LastBackend{ cudaseg::Backend::Auto };
  std::string                     m_BackendNote;
};
} // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#  include "itkCudaResidentProcess.hxx"
#endif

#endif
