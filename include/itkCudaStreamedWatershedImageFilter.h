// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaStreamedWatershedImageFilter_h
#define itkCudaStreamedWatershedImageFilter_h

#include "itkCudaSlabImageFilter.h"
#include "watershed/run.h"

namespace itk
{
/** \class CudaStreamedWatershedImageFilter
 * \brief Labels each voxel with the regional minimum that it drains to, for volumes of any size.
 *
 * Each voxel follows its lowest neighbour. A flat minimum is one basin, and any other plateau is split by distance to
 * its exits. Basins are numbered from 1 in raster order of their minima. Masked and NaN voxels are 0.
 * cudaseg::Watershed has the rules for ties. On a relief without ties the labels are those of
 * MorphologicalWatershedImageFilter at level 0 without lines.
 *
 * Basins can be merged by depth, size or number, or around markers. A change to only the level, the minimum size, the
 * number of regions or the lines reuses the basins and their graph.
 *
 * If the whole image does not fit the memory budget, the filter pulls its inputs once, in slabs along their last axis,
 * and then serves any requested region from scratch files. The labels are the same for any budget.
 *
 * After M. Hucko and M. Sramek, "Streamed Watershed Transform on GPU for Processing of Large Volume Data".
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = Image<uint32_t, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT CudaStreamedWatershedImageFilter : public CudaSlabImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaStreamedWatershedImageFilter);

  using Self = CudaStreamedWatershedImageFilter;
  using Superclass = CudaSlabImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using Superclass::ImageDimension;
  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;
  using MaskImageType = Image<uint8_t, ImageDimension>;
  using MarkerImageType = Image<OutputPixelType, ImageDimension>;

  itkCudaAssertPixelTypeMacro(typename TInputImage::PixelType);
  itkCudaAssertLabelTypeMacro(typename TOutputImage::PixelType);

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaStreamedWatershedImageFilter);

  /** Optional, on the input's grid. Where it is 0 the label is 0, and no path passes. */
  itkSetInputMacro(MaskImage, MaskImageType);
  itkGetInputMacro(MaskImage, MaskImageType);

  /** Optional, on the input's grid. Voxels that are not 0 keep their value and give it to what drains to them. A basin
   * without a marker joins over its lowest pass. Markers exclude the level, minimum size and number of regions. */
  itkSetInputMacro(MarkerImage, MarkerImageType);
  itkGetInputMacro(MarkerImage, MarkerImageType);

  /** Whether voxels that share only an edge or a corner are neighbours. Off by default. */
  itkSetMacro(FullyConnected, bool);
  itkGetConstMacro(FullyConnected, bool);
  itkBooleanMacro(FullyConnected);

  /** Follows the steepest slope in physical units, and not the lowest neighbour. Off by default. */
  itkSetMacro(UseImageSpacing, bool);
  itkGetConstMacro(UseImageSpacing, bool);
  itkBooleanMacro(UseImageSpacing);

  /** Merges basins of this depth or less, as MorphologicalWatershedImageFilter does. */
  void
  SetLevel(double level)
  {
    this->SetLabelling(m_Level, level);
  }
  itkGetConstMacro(Level, double);

  /** Then merges regions of fewer voxels over their lowest passes. */
  void
  SetMinimumSize(SizeValueType voxels)
  {
    this->SetLabelling(m_MinimumSize, voxels);
  }
  itkGetConstMacro(MinimumSize, SizeValueType);

  /** Then merges the shallowest regions until this many are left. The default, 0, sets no limit. */
  void
  SetNumberOfRegions(SizeValueType regions)
  {
    this->SetLabelling(m_NumberOfRegions, regions);
  }
  itkGetConstMacro(NumberOfRegions, SizeValueType);

  /** Sets the higher voxel on each boundary to 0, and changes no other. Unlike ITK's, it is off by default. */
  void
  SetMarkWatershedLine(bool lines)
  {
    this->SetLabelling(m_MarkWatershedLine, lines);
  }
  itkGetConstMacro(MarkWatershedLine, bool);
  itkBooleanMacro(MarkWatershedLine);

  /** Which of the paper's two variants to use. It affects only speed. */
  itkSetMacro(Descent, cudaseg::Descent);
  itkGetConstMacro(Descent, cudaseg::Descent);

  /** Streams in slabs of this many slices, whatever the budget. The default, 0, leaves that to the budget. */
  itkSetMacro(SlabDepth, SizeValueType);
  itkGetConstMacro(SlabDepth, SizeValueType);

  /** The least budget for the present input and parameters, after UpdateOutputInformation. The graph that merging needs
   * is known only once an update has refused it, and is then included. Under Auto it is the CPU's figure, and a budget
   * that is too small for the GPU sends the job to the CPU. */
  uint64_t
  GetLeastMemoryBudget() const;

  /** The least budget that also holds the graph of a usual image. If it is refused, GetLeastMemoryBudget is then exact.
   */
  uint64_t
  GetUsualMemoryBudget() const
  {
    return cudaseg::UsualBudget(this->MakeRequest(), this->GetBackend() == cudaseg::Backend::Cuda);
  }

  /** After a graph was refused: a budget that has room for it by streaming, or 0 if there is none. It can be less than
   * GetLeastMemoryBudget, but some budgets between the two are spent on holding the whole image, and fail. */
  uint64_t
  GetStreamingMemoryBudget() const
  {
    return m_Run.StreamingBudget();
  }

  /** Of the last update, and of the whole image. Without markers the two are equal. */
  itkGetConstMacro(NumberOfLabels, SizeValueType);
  itkGetConstMacro(LargestLabel, OutputPixelType);

  /** Whether the last update streamed, and if so in slabs of how many slices. */
  bool
  GetStreamed() const override
  {
    return m_Run.Streams();
  }
  SizeValueType
  GetLastSlabDepth() const
  {
    return m_Run.Streams() ? m_Run.SlabDepth() : 0;
  }

  /** Frees the basins, their graph and the scratch files, which are otherwise kept for the next update. */
  void
  ReleaseBasins()
  {
    this->DropResults();
  }

protected:
  CudaStreamedWatershedImageFilter();
  ~CudaStreamedWatershedImageFilter() override = default;

  double
  GetSecondsPerPixel() const override
  {
    return this->NeedsGraph() ? cudaseg::cost::MergedWatershed : cudaseg::cost::Watershed;
  }

  bool
  KeepsResults() const override
  {
    return m_Run.Streams() || this->NeedsGraph() || m_MarkWatershedLine;
  }

  void
  Plan(const cudaseg::Context & context) override
  {
    m_Run.Plan(context, this->MakeRequest());
  }
  void
  Forget() override
  {
    m_Run.Forget();
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override;

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

private:
  template <typename T>
  void
  SetLabelling(T & parameter, T value)
  {
    if (parameter != value)
    {
      parameter = value;
      this->ModifiedKeepingResults();
    }
  }

  bool
  NeedsGraph() const
  {
    return this->GetMarkerImage() != nullptr || this->MakeRequest().labelling.Merges();
  }

  cudaseg::WatershedRequest
  MakeRequest() const;
  cudaseg::WatershedInput
  ReadInputs(CudaExecution & execution, const RegionType & region) const;

  bool             m_FullyConnected{ false };
  bool             m_UseImageSpacing{ false };
  double           m_Level{ 0 };
  SizeValueType    m_MinimumSize{ 0 };
  SizeValueType    m_NumberOfRegions{ 0 };
  bool             m_MarkWatershedLine{ false };
  cudaseg::Descent m_Descent{ cudaseg::Descent::PointerJumping };
  SizeValueType    m_SlabDepth{ 0 };

  SizeValueType   m_NumberOfLabels{ 0 };
  OutputPixelType m_LargestLabel{ 0 };

  cudaseg::WatershedRun m_Run;
};
} // namespace itk

#ifndef ITK_MANUAL_INSTANTIATION
#  include "itkCudaStreamedWatershedImageFilter.hxx"
#endif

#endif
