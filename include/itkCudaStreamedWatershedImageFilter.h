// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaStreamedWatershedImageFilter_h
#define itkCudaStreamedWatershedImageFilter_h

#include "itkCudaSlabImageFilter.h"
#include "cudaseg/watershed/segmenter.h"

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
 * Basins can be merged by depth, size or number, or flooded from markers. A change to only the level, the minimum size,
 * the number of regions, the rank or the lines reuses the basins and their graph. So does a change to the markers,
 * unless the filter streams.
 *
 * If the whole image does not fit the memory budget, the filter pulls its inputs once, in slabs along their last axis,
 * and then serves any requested region from scratch files. The labels are the same for any budget.
 *
 * \code
 * auto watershed = itk::CudaStreamedWatershedImageFilter<itk::Image<float, 3>>::New();
 * watershed->SetInput(gradient->GetOutput());
 * watershed->SetLevel(2);
 * watershed->Update();
 * \endcode
 *
 * After M. Hucko and M. Sramek, "Streamed Watershed Transform on GPU for Processing of Large Volume Data",
 * Proceedings of the 28th Spring Conference on Computer Graphics, 2012.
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

  /** Optional, on the input's grid. Voxels that are not 0 keep their value, and each other voxel gets that of the
   * marker whose flood reaches it first. Markers exclude the level, minimum size and number of regions. */
  virtual void
  SetMarkerImage(const MarkerImageType * markers)
  {
    m_IsChangingMarkers = m_Segmenter.HoldsBasins();
    this->ProcessObject::SetInput("MarkerImage", const_cast<MarkerImageType *>(markers));
    m_IsChangingMarkers = false;
  }
  itkGetInputMacro(MarkerImage, MarkerImageType);

  /** Whether voxels that share only an edge or a corner are neighbours. Off by default. */
  itkCudaOptionMacro(FullyConnected, bool, options.descent.fullyConnected);
  itkBooleanMacro(FullyConnected);

  /** Follows the steepest slope in physical units, and not the lowest neighbour. Off by default. */
  itkCudaOptionMacro(UseImageSpacing, bool, options.descendsBySlope);
  itkBooleanMacro(UseImageSpacing);

  /** Merges basins of this depth or less, as MorphologicalWatershedImageFilter does. */
  void
  SetLevel(double level)
  {
    this->SetLabelling(m_Segmenter.options.level, std::optional(level));
  }
  double
  GetLevel() const
  {
    return m_Segmenter.options.level.value_or(0);
  }

  /** Then merges regions of fewer voxels over their lowest passes. */
  void
  SetMinimumSize(SizeValueType voxels)
  {
    this->SetLabelling<uint64_t>(m_Segmenter.options.labelling.minimumSize, voxels);
  }
  SizeValueType
  GetMinimumSize() const
  {
    return m_Segmenter.options.labelling.minimumSize;
  }

  /** Gives label 0 to the regions that stay below the minimum size because the mask isolates them. Off by default. */
  void
  SetDropSmallRegions(bool drops)
  {
    this->SetLabelling(m_Segmenter.options.labelling.dropsSmall, drops);
  }
  bool
  GetDropSmallRegions() const
  {
    return m_Segmenter.options.labelling.dropsSmall;
  }
  itkBooleanMacro(DropSmallRegions);

  /** Then merges the regions of the lowest rank until this many are left. The default, 0, sets no limit. */
  void
  SetNumberOfRegions(SizeValueType regions)
  {
    this->SetLabelling<uint64_t>(m_Segmenter.options.labelling.regions, regions);
  }
  SizeValueType
  GetNumberOfRegions() const
  {
    return m_Segmenter.options.labelling.regions;
  }

  /** Whether NumberOfRegions keeps the regions that hold the most water, which is the default, or the deepest. */
  void
  SetRank(cudaseg::Rank rank)
  {
    this->SetLabelling(m_Segmenter.options.labelling.rank, rank);
  }
  cudaseg::Rank
  GetRank() const
  {
    return m_Segmenter.options.labelling.rank;
  }

  /** Sets the higher voxel on each boundary to 0, and changes no other. Unlike ITK's, it is off by default. */
  void
  SetMarkWatershedLine(bool lines)
  {
    this->SetLabelling(m_Segmenter.options.labelling.lines, lines);
  }
  bool
  GetMarkWatershedLine() const
  {
    return m_Segmenter.options.labelling.lines;
  }
  itkBooleanMacro(MarkWatershedLine);

  /** Which of the paper's two variants to use. It affects only speed. */
  itkCudaOptionMacro(Descent, cudaseg::Descent, options.descent.descent);

  /** Streams in slabs of this many slices, whatever the budget. The default, 0, leaves that to the budget. */
  itkCudaOptionMacro(SlabDepth, SizeValueType, options.slabDepth);

  /** Whether GetTable has each region's measures, with the mean of the input. Off by default. A filter that streams
   * then pulls its input a second time. */
  itkCudaOptionMacro(MeasureBasins, bool, settings.measures);
  itkBooleanMacro(MeasureBasins);

  /** The graph that merging needs is known only once an update has refused it, and is then included. */
  uint64_t
  GetLeastMemoryBudget() const override
  {
    return std::max(Superclass::GetLeastMemoryBudget(), this->GetNeededMemoryBudget());
  }

  /** After a graph was refused: a budget that has room for it by streaming, or 0 if there is none. It can be less than
   * GetLeastMemoryBudget, but some budgets between the two are spent on holding the whole image, and fail. */
  uint64_t
  GetStreamingMemoryBudget() const
  {
    return m_Segmenter.StreamingBudget();
  }

  /** In the whole image in the last update. Without markers it is the number of labels. */
  OutputPixelType
  GetLargestLabel() const
  {
    return static_cast<OutputPixelType>(this->m_Counts.empty() ? 0 : this->m_Counts[0].largest);
  }

  /** The slices in each slab if the last update streamed, and otherwise 0. */
  SizeValueType
  GetLastSlabDepth() const
  {
    return m_Segmenter.LastSlabDepth();
  }

  /** Frees the basins, their graph and the scratch files, which are otherwise kept for the next update. */
  void
  ReleaseBasins()
  {
    this->DropResults();
  }

  void
  Modified() const override
  {
    m_IsChangingMarkers ? this->ModifiedKeepingResults() : Superclass::Modified();
  }

protected:
  CudaStreamedWatershedImageFilter()
  {
    this->AddOptionalInputName("MaskImage", 1);
    this->AddOptionalInputName("MarkerImage", 2);
    m_Segmenter.options.isRelief = true;
    m_Segmenter.options.level = 0;
  }

  ~CudaStreamedWatershedImageFilter() override = default;

  cudaseg::Segmenter &
  GetSegmenter() const override
  {
    return m_Segmenter;
  }

  void
  DescribeInputs(cudaseg::ImageSource &, cudaseg::Segmenter::Images & others) const override
  {
    this->AddSource(others, "mask", this->GetMaskImage());
    this->AddSource(others, "markers", this->GetMarkerImage());
  }

  bool
  KeepsResults() const override
  {
    const cudaseg::Labelling & labelling = m_Segmenter.options.labelling;
    return this->GetStreamed() || this->GetMarkerImage() != nullptr || this->GetLevel() > 0 || labelling.Merges() ||
           labelling.lines || m_Segmenter.HoldsBasins();
  }

  const DataObject *
  GetUnkeptInput() const override
  {
    return m_Segmenter.HoldsBasins() ? this->GetMarkerImage() : nullptr;
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "Descent: " << this->GetDescent() << '\n';
    os << indent << "DropSmallRegions: " << (this->GetDropSmallRegions() ? "On" : "Off") << '\n';
    os << indent << "SlabDepth: " << this->GetSlabDepth() << '\n';
    os << indent << "MeasureBasins: " << (this->GetMeasureBasins() ? "On" : "Off") << '\n';
    os << indent << "LargestLabel: " << this->GetLargestLabel() << '\n';
    os << indent << "LastSlabDepth: " << this->GetLastSlabDepth() << '\n';
  }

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

  mutable cudaseg::WatershedSegmenter m_Segmenter;
  bool                                m_IsChangingMarkers{ false };
};
} // namespace itk

#endif
