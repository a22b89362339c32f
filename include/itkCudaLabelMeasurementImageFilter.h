// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaLabelMeasurementImageFilter_h
#define itkCudaLabelMeasurementImageFilter_h

#include "itkCudaDescribeImage.h"
#include "itkCudaResidentImageFilter.h"
#include "itkSimpleDataObjectDecorator.h"
#include "cudaseg/measure/measurer.h"

#include <cmath>

namespace itk
{
/** \class CudaLabelMeasurementImageFilter
 * \brief Measures the size, position and shape of each label, images within it, and the contacts between labels.
 *
 * The labels may have any scalar type and any whole values, with 0 for background. The images may have scalar, RGB or
 * vector pixels, and each may have another type. Inputs that are on the device are measured there, and inputs that a
 * pipeline makes are requested in slabs if they exceed the memory budget. docs/filters/measure.md has the columns.
 *
 * \code
 * auto measure = itk::CudaLabelMeasurementImageFilter<itk::Image<uint32_t, 3>>::New();
 * measure->SetInput(labels);
 * measure->AddImage(floats.GetPointer());
 * measure->Update();
 * const std::vector<double> volumes = measure->GetTable().Values("volume");
 * \endcode
 *
 * \sa LabelStatisticsImageFilter, LabelImageToShapeLabelMapFilter
 * \ingroup CudaSegmentation
 */
template <typename TLabelImage>
class ITK_TEMPLATE_EXPORT CudaLabelMeasurementImageFilter : public CudaResidentProcess<ProcessObject>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaLabelMeasurementImageFilter);

  using Self = CudaLabelMeasurementImageFilter;
  using Superclass = CudaResidentProcess<ProcessObject>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using LabelImageType = TLabelImage;
  using RegionType = typename TLabelImage::RegionType;
  static constexpr unsigned int ImageDimension = TLabelImage::ImageDimension;

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaLabelMeasurementImageFilter);

  /** The labels, whose spacing, origin and direction give the physical units. */
  using Superclass::SetInput;
  void
  SetInput(const LabelImageType * labels)
  {
    this->SetNthInput(0, const_cast<LabelImageType *>(labels));
  }
  const LabelImageType *
  GetInput() const
  {
    return static_cast<const LabelImageType *>(this->GetPrimaryInput());
  }

  /** Adds an image on the grid of the labels. Its channels are numbered after those of the images before it. */
  template <typename TImage>
  void
  AddImage(const TImage * image)
  {
    static_assert(TImage::ImageDimension == ImageDimension, "An image must have the dimension of the labels.");
    if (image == nullptr)
    {
      itkCudaInvalidInputMacro("the image is null");
    }
    m_SourceMakers.push_back(&Self::template SourceOf<TImage>);
    this->SetNthInput(m_SourceMakers.size(), const_cast<TImage *>(image));
  }
  void
  ClearImages()
  {
    m_SourceMakers.clear();
    this->SetNumberOfIndexedInputs(1);
  }

  /** Whether GetContacts has the pairs of labels that touch. Off by default. */
  itkSetMacro(FindContacts, bool);
  itkGetConstMacro(FindContacts, bool);
  itkBooleanMacro(FindContacts);

  /** Adds a column with (A - B) / (A + B) of the means of two channels, such as the NDVI. They count from 1. */
  void
  AddNormalisedDifference(unsigned a, unsigned b)
  {
    std::vector<unsigned> & pairs = m_Measurer.options.normalisedDifferences;
    pairs.insert(pairs.end(), { a, b });
    this->Modified();
  }

  /** Leaves pixels with this value out of the images' statistics. The default is NaN, which is always left out. */
  itkSetMacro(NoDataValue, double);
  itkGetConstMacro(NoDataValue, double);

  /** In bytes, for the sums and for the slabs that are requested. 0, the default, is half of what is available. */
  itkSetMacro(MemoryBudget, uint64_t);
  itkGetConstMacro(MemoryBudget, uint64_t);

  /** Where sums that exceed the budget are kept. The default is TMPDIR, or /var/tmp. */
  itkSetStringMacro(ScratchDirectory);
  itkGetStringMacro(ScratchDirectory);

  /** A row for each label, after an update. A copy stays valid whatever the filter does next. */
  const cudaseg::Table &
  GetTable() const
  {
    return *CudaTranslateErrors(this->GetNameOfClass(), [this] { return &m_Measurer.GetTable(); });
  }
  /** A row for each pair of labels that share a face, after an update with FindContacts. */
  const cudaseg::Table &
  GetContacts() const
  {
    return *CudaTranslateErrors(this->GetNameOfClass(), [this] { return &m_Measurer.GetContacts(); });
  }
  itkGetDecoratedOutputMacro(NumberOfLabels, SizeValueType);

  /** Measures the whole input, even if nothing has changed, as ITK's filters for statistics do. */
  void
  Update() override
  {
    this->UpdateOutputInformation();
    this->PropagateRequestedRegion(this->ProcessObject::GetOutput("NumberOfLabels"));
    this->UpdateOutputData(nullptr);
  }
  void
  UpdateLargestPossibleRegion() override
  {
    this->Update();
  }

  using Superclass::MakeOutput;
  DataObject::Pointer
  MakeOutput(const DataObjectIdentifierType &) override
  {
    return SimpleDataObjectDecorator<SizeValueType>::New();
  }

protected:
  CudaLabelMeasurementImageFilter()
  {
    this->SetNumberOfRequiredInputs(1);
    Self::SetNumberOfLabels(0);
  }
  ~CudaLabelMeasurementImageFilter() override = default;

  itkSetDecoratedOutputMacro(NumberOfLabels, SizeValueType);

  void
  VerifyInputInformation() const override
  {
    // ITK 5.2 has no IsCongruentImageGeometry.
    const LabelImageType * labels = this->GetInput();
    const double length = ImageToImageFilterCommon::GetGlobalDefaultCoordinateTolerance() * labels->GetSpacing()[0];
    const double cosine = ImageToImageFilterCommon::GetGlobalDefaultDirectionTolerance();
    for (size_t number = 1; number <= m_SourceMakers.size(); ++number)
    {
      const auto * image = static_cast<const ImageBase<ImageDimension> *>(this->ProcessObject::GetInput(number));
      if (image->GetLargestPossibleRegion() != labels->GetLargestPossibleRegion() ||
          !image->GetOrigin().GetVnlVector().is_equal(labels->GetOrigin().GetVnlVector(), length) ||
          !image->GetSpacing().GetVnlVector().is_equal(labels->GetSpacing().GetVnlVector(), length) ||
          !image->GetDirection().GetVnlMatrix().is_equal(labels->GetDirection().GetVnlMatrix(), cosine))
      {
        itkCudaInvalidInputMacro("image " + std::to_string(number) +
                                 " is on another grid than the labels; resample it");
      }
    }
  }

  /** A filter that streams pulls its inputs itself, so until then it asks for as little as it can. */
  void
  GenerateInputRequestedRegion() override
  {
    CudaTranslateErrors(this->GetNameOfClass(), [this] { this->Connect(); });
    this->RequestOfInputs(m_Streams ? this->RegionOf({}) : this->GetInput()->GetLargestPossibleRegion());
  }

  bool
  PullsItsOwnInputs() const override
  {
    return m_Streams;
  }

  cudaseg::Workload
  EstimateWorkload() override
  {
    cudaseg::Workload work = CudaEstimateWorkload(*this, 0, CudaJobExtent::WholeImage);
    work.threadSeconds = m_Measurer.GetWorkload().threadSeconds;
    return work;
  }

  void
  Execute(CudaExecution & execution) override
  {
    m_Measurer.Run(execution.GetContext());
    this->SetNumberOfLabels(m_Measurer.GetTable().rows);
    // So that the user's Update() of an input gives all of it.
    this->RequestOfInputs(this->GetInput()->GetLargestPossibleRegion());
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "FindContacts: " << (m_FindContacts ? "On" : "Off") << '\n';
    os << indent << "NoDataValue: " << m_NoDataValue << '\n';
    os << indent << "MemoryBudget: " << m_MemoryBudget << '\n';
    os << indent << "ScratchDirectory: " << m_ScratchDirectory << '\n';
  }

private:
  void
  Connect()
  {
    m_Measurer.options.findsContacts = m_FindContacts;
    m_Measurer.inputOptions.noData = std::isnan(m_NoDataValue) ? std::nullopt : std::optional(m_NoDataValue);
    m_Measurer.settings.memoryBudget = m_MemoryBudget;
    m_Measurer.settings.scratchDirectory = m_ScratchDirectory;
    m_Measurer.settings.spelling = cudaseg::Spelling::Itk;
    std::vector<cudaseg::ImageSource> images;
    images.reserve(m_SourceMakers.size());
    for (const SourceMaker make : m_SourceMakers)
    {
      images.push_back((this->*make)(images.size() + 1));
    }
    m_Measurer.SetInputs(this->SourceOf<LabelImageType>(0), images);
    m_Streams = m_Measurer.Streams();
  }

  template <typename TImage>
  cudaseg::ImageSource
  SourceOf(size_t number)
  {
    using Pixel = typename TImage::PixelType;
    using Component = typename NumericTraits<Pixel>::ValueType;
    const auto *         input = static_cast<const TImage *>(this->ProcessObject::GetInput(number));
    cudaseg::ImageSource source =
      CudaDescribeImage(input, number == 0 ? "the label image" : "image " + std::to_string(number));
    source.read = [this, input, number](cudaseg::Context & context, const cudaseg::Window & box) {
      if (m_Streams && number == 0) // The labels are read first, and one request brings the slab of every input.
      {
        this->PullSlab(context, this->RegionOf(box));
      }
      // An execution keeps what it has read until it ends, so each slab has its own.
      const auto reading = std::make_shared<CudaExecution>(
        cudaseg::ContextOptions{ context.GetBackend(), context.Threads(), context.GetPlace() });
      const auto * pixels = reinterpret_cast<const Component *>(reading->Read(input, this->RegionOf(box)));
      reading->Finish();
      return cudaseg::ImagePart{ pixels, box, context.GetPlace(), nullptr, reading };
    };
    return source;
  }

  void
  PullSlab(const cudaseg::Context & context, const RegionType & region)
  {
    this->RequestOfInputs(region);
    for (DataObject * input : CudaInputsOf(*this))
    {
      input->PropagateRequestedRegion();
    }
    this->PullInputs();
    if (!context.OnDevice())
    {
      this->FetchInputs();
    }
  }

  RegionType
  RegionOf(const cudaseg::Window & box) const
  {
    const std::array corner{ box.corner.x, box.corner.y, box.corner.z };
    const std::array size{ box.size.nx, box.size.ny, box.size.nz };
    RegionType       region = this->GetInput()->GetLargestPossibleRegion();
    for (unsigned int axis = 0; axis < ImageDimension; ++axis)
    {
      region.SetIndex(axis, region.GetIndex(axis) + corner[axis]);
      region.SetSize(axis, size[axis]);
    }
    return region;
  }

  void
  RequestOfInputs(const RegionType & region)
  {
    for (DataObject * input : CudaInputsOf(*this))
    {
      static_cast<ImageBase<ImageDimension> *>(input)->SetRequestedRegion(region);
    }
  }

  using SourceMaker = cudaseg::ImageSource (Self::*)(size_t);

  cudaseg::Measurer        m_Measurer;
  std::vector<SourceMaker> m_SourceMakers; ///< One for each image, which knows its type.
  bool                     m_Streams{ false };
  bool                     m_FindContacts{ false };
  double                   m_NoDataValue{ std::nan("") };
  uint64_t                 m_MemoryBudget{ 0 };
  std::string              m_ScratchDirectory;
};
} // namespace itk

#endif
