// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaSlabImageFilter_h
#define itkCudaSlabImageFilter_h

#include "itkCudaDescribeImage.h"
#include "itkCudaOptionMacro.h"
#include "itkCudaResidentImageFilter.h"
#include "itkRGBAPixel.h"
#include "itkRGBPixel.h"
#include "itkVectorImage.h"

#include "cudaseg/segmenter/segmenter.h"

namespace itk
{
/** \class CudaSlabImageFilter
 * \brief Base class of the segmentation filters, which hands their images to a cudaseg::Segmenter.
 *
 * Such a filter needs the whole image. If that does not fit the memory budget, it pulls its inputs in slabs along their
 * last axis that is longer than 1, or in boxes, and keeps its results, from which it serves any requested region. All
 * inputs must be on one grid.
 *
 * Auto chooses once for the whole image, and keeps to its choice for as long as the results are kept.
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT CudaSlabImageFilter : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaSlabImageFilter);

  using Self = CudaSlabImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using Superclass::ImageDimension;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;

  itkOverrideGetNameOfClassMacro(CudaSlabImageFilter);

  /** Bytes for the filter's own work and for what it pulls. When it streams, the requested region of the output comes
   * on top, as does whatever other filters hold. The default, 0, is half of the available memory. */
  itkSetMacro(MemoryBudget, uint64_t);
  itkGetConstMacro(MemoryBudget, uint64_t);

  /** Where the nameless scratch files go. The default, "", is TMPDIR or else /var/tmp. */
  itkSetStringMacro(ScratchDirectory);
  itkGetStringMacro(ScratchDirectory);

  /** Whether the last update streamed. */
  bool
  GetStreamed() const
  {
    return this->GetSegmenter().Streams();
  }

  /** The least budget for the present input and parameters, after UpdateOutputInformation. Under Auto it is the CPU's
   * figure, and a budget that is too small for the GPU sends the job to the CPU. An update may find that it needs more.
   */
  virtual uint64_t
  GetLeastMemoryBudget() const
  {
    return this->GetMemoryNeeds().least;
  }

  /** The least budget with which the CPU does not stream, after UpdateOutputInformation. */
  uint64_t
  GetWholeMemoryBudget() const
  {
    return this->GetMemoryNeeds().whole;
  }

  /** If an update found that it needed more than the budget, the one that its error named. Otherwise 0. */
  uint64_t
  GetNeededMemoryBudget() const
  {
    return this->GetSegmenter().NeededBudget();
  }

  /** The number of labels in the whole of an output, in the last update. */
  SizeValueType
  GetNumberOfLabels(unsigned int output = 0) const
  {
    return output < m_Counts.size() ? m_Counts[output].count : 0;
  }

  /** A row for each label of an output, with the columns of the command's --table, if the last update measured. Indices
   * count from the start of the largest possible region. */
  const cudaseg::Table &
  GetTable(unsigned int output = 0) const;

  void
  Modified() const override
  {
    m_ResultsOutdated.Modified();
    Superclass::Modified();
  }

protected:
  CudaSlabImageFilter() = default;
  ~CudaSlabImageFilter() override = default;

  virtual cudaseg::Segmenter &
  GetSegmenter() const = 0;

  /** Adds the further inputs to `others` with AddSource, and may change what `image` says of its bands. */
  virtual void
  DescribeInputs(cudaseg::ImageSource & image, cudaseg::Segmenter::Images & others) const = 0;

  /** Does nothing for a null input. `name` is that of the segmenter's option. */
  template <typename TImage>
  void
  AddSource(cudaseg::Segmenter::Images & others, const std::string & name, const TImage * input) const
  {
    if (input != nullptr)
    {
      others[name] = this->SourceOf(input, "the " + name);
      others[name].isPrepared = true;
    }
  }

  /** Gives the segmenter the present inputs and settings, which checks them. */
  cudaseg::Segmenter &
  Connect() const;

  cudaseg::MemoryNeeds
  GetMemoryNeeds() const
  {
    return this->Connect().Needs(this->GetBackend() == cudaseg::Backend::Cuda);
  }

  /** Whether the run that has just ended has left results that the next update may use again. */
  virtual bool
  KeepsResults() const
  {
    return this->GetStreamed();
  }

  /** An input that those results do not depend on, because each update reads it again. It may be null. */
  virtual const DataObject *
  GetUnkeptInput() const
  {
    return nullptr;
  }

  /** Drops those results, and lets Auto choose again. It is not called before Auto starts again on the CPU, so whatever
   * is kept on the host is used again. */
  void
  DropResults()
  {
    m_HasResults = false;
    this->GetSegmenter().Forget();
  }

  /** For a parameter that changes the output, and not what is kept. */
  void
  ModifiedKeepingResults() const
  {
    Superclass::Modified();
  }

  void
  RequestOfInputs(const RegionType & region);

  RegionType
  RegionOf(const cudaseg::Window & box) const;

  double
  GetSecondsPerPixel() const override
  {
    return this->GetSegmenter().SecondsPerPixel();
  }

  bool
  NeedsWholeImage() const override
  {
    return !this->GetStreamed();
  }
  bool
  PullsItsOwnInputs() const override
  {
    return this->GetStreamed();
  }

  cudaseg::Workload
  EstimateWorkload() override
  {
    return CudaEstimateWorkload(*this, this->GetSecondsPerPixel(), CudaJobExtent::WholeImage);
  }
  std::string
  ChooseCpuReason() override;
  void
  PrepareForCpu(const cudaseg::Error & cause) override
  {
    m_CpuReason = cause.what();
  }

  void
  VerifyInputInformation() const override;
  void
  GenerateOutputInformation() override;

  void
  EnlargeOutputRequestedRegion(DataObject * output) override;
  void
  GenerateInputRequestedRegion() override;
  void
  Execute(CudaExecution & execution) override;
  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override;

  void
  DiscardOutputs() override;

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

  std::vector<cudaseg::LabelCount> m_Counts; ///< For each output, in the last update.

private:
  /** Settles the back end, and calls Plan for it. */
  void
  ChooseAndPlan();

  /** Drops the results if an input has been written without Modified(). */
  void
  CheckResults();

  template <typename TImage>
  cudaseg::ImageSource
  SourceOf(const TImage * input, const std::string & name) const;

  /** The execution to read a region through, once the inputs have been updated over it if the filter streams. What it
   * has read stays valid until another region is asked for. */
  CudaExecution &
  ReadingFor(const cudaseg::Context & context, const RegionType & region);

  /** Frees the last slab of each input, which is of no use to anyone. */
  void
  ReleaseSlabs();

  uint64_t    m_MemoryBudget{ 0 };
  std::string m_ScratchDirectory;

  std::vector<cudaseg::Table>  m_Tables;
  CudaExecution *              m_Execution{ nullptr }; ///< The one that is under way.
  std::optional<CudaExecution> m_Reading;
  RegionType                   m_ReadRegion;
  mutable TimeStamp            m_ResultsOutdated;
  TimeStamp                    m_ResultsMade;
  ModifiedTimeType             m_UpstreamTime{ 0 }; ///< When they were made.
  bool                         m_HasResults{ false };
  CudaInputFingerprint         m_Fingerprint; ///< Of the inputs that the results were made from.
  std::string                  m_CpuReason;   ///< Why the plan is for the CPU under Auto. Empty if it is for the GPU.
};
} // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#  include "itkCudaSlabImageFilter.hxx"
#endif

#endif
