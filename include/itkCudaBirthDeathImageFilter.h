// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaBirthDeathImageFilter_h
#define itkCudaBirthDeathImageFilter_h

#include "itkCudaNucleusSet.h"
#include "itkCudaSlabImageFilter.h"
#include "cudaseg/nuclei/annotations.h"
#include "cudaseg/nuclei/segmenter.h"

namespace itk
{
/** \class CudaBirthDeathImageFilter
 * \brief Finds cell nuclei in stained tissue or fluorescence, as ellipses that are born and die under simulated
 * annealing.
 *
 * The input is 2D: an Image of RGBPixel, RGBAPixel or scalars, or a VectorImage. Nuclei are labelled from 1 in raster
 * order of their centres, and all else is 0. GetNuclei has their ellipses, outlines and measures. cudaseg::FindNuclei
 * and cudaseg::Nuclei have the rules. It is for research, not for diagnosis.
 *
 * An input that does not fit the memory budget is pulled in boxes, and gets the same labels. The nuclei are kept, so
 * any region of the labels can then be asked for at little cost.
 *
 * \code
 * auto nuclei = itk::CudaBirthDeathImageFilter<itk::Image<itk::RGBPixel<uint8_t>, 2>>::New();
 * nuclei->SetInput(tile);
 * nuclei->SetPixelSize(0.25);
 * nuclei->Update();
 * \endcode
 *
 * After C. Avenel, P. Fortin and D. Bereziat, "Parallel Birth and Death Process for Cell Nuclei Extraction in
 * Histopathology Images", 42nd International Conference on Parallel Processing, 2013.
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = Image<uint32_t, 2>>
class ITK_TEMPLATE_EXPORT CudaBirthDeathImageFilter : public CudaSlabImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaBirthDeathImageFilter);

  using Self = CudaBirthDeathImageFilter;
  using Superclass = CudaSlabImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::RegionType;
  using ComponentType = typename NumericTraits<typename TInputImage::PixelType>::ValueType;
  using MaskImageType = Image<uint8_t, 2>;
  using ProbabilityImageType = Image<float, 2>;
  using PixelSizeType = Vector<double, 2>;

  static_assert(Superclass::ImageDimension == 2, "Nuclei are found in 2D images.");
  itkCudaAssertPixelTypeMacro(ComponentType);
  itkCudaAssertLabelTypeMacro(typename TOutputImage::PixelType);

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaBirthDeathImageFilter);

  /** Optional. Where it is 0 nothing is sought, and the label is 0. */
  itkSetInputMacro(MaskImage, MaskImageType);
  itkGetInputMacro(MaskImage, MaskImageType);

  /** Optional, in place of a mask image. It keeps the nuclei centred in these polygons, whose positions are in pixels
   * from the corner of the input's largest possible region. Tiles that none of them touches are not pulled. */
  void
  SetAnnotations(std::vector<cudaseg::Annotation> annotations)
  {
    m_Annotations = std::move(annotations);
    this->Modified();
  }

  /** After an update, a row for each annotation, with its area and the number and the density of its nuclei. */
  cudaseg::Table
  GetAnnotationTable() const
  {
    cudaseg::Table table;
    CudaTranslateErrors(this->GetNameOfClass(), [&] {
      const cudaseg::Nuclei & nuclei = m_Segmenter.GetNuclei();
      table = cudaseg::Annotations(m_Annotations, m_Shape).Count(nuclei);
    });
    return table;
  }

  /** Optional. Each pixel's probability of being in a nucleus, which ellipses are then rated by in place of the stain.
   */
  itkSetInputMacro(ProbabilityImage, ProbabilityImageType);
  itkGetInputMacro(ProbabilityImage, ProbabilityImageType);

  /** The value in the probability image that stands for certainty. The default is 1. */
  void
  SetProbabilityMaximum(double value)
  {
    if (value != this->GetProbabilityMaximum())
    {
      m_Segmenter.options.probabilityMaximum = value;
      this->Modified();
    }
  }
  double
  GetProbabilityMaximum() const
  {
    return m_Segmenter.options.probabilityMaximum.value_or(1);
  }

  /** The default is HE. */
  itkCudaOptionMacro(Stain, cudaseg::Stain, options.detection.stain);

  /** The default is Combined. Border is the paper's. */
  itkCudaOptionMacro(Energy, cudaseg::NucleusEnergy, options.detection.energy);

  /** In micrometres. The default, 0, takes the input's spacing to be in millimetres. If that gives an implausible size,
   * tissue is refused, and fluorescence is measured in pixels. */
  itkSetMacro(PixelSize, PixelSizeType);
  itkGetConstMacro(PixelSize, PixelSizeType);
  void
  SetPixelSize(double size)
  {
    PixelSizeType sizes;
    sizes.Fill(size);
    this->SetPixelSize(sizes);
  }

  /** Bounds on an ellipse's semi-axes, in micrometres. The default, 0, is 0.8 and 10 for tissue, and a wide range
   * for fluorescence. */
  itkCudaOptionMacro(MinimumRadius, double, options.detection.minimumRadius);
  itkCudaOptionMacro(MaximumRadius, double, options.detection.maximumRadius);

  /** From 0 to 1. Higher values find fainter nuclei, and also more false ones. The default is 0.5. */
  itkCudaOptionMacro(Sensitivity, double, options.detection.sensitivity);

  /** For H-DAB, the optical density of DAB from which a nucleus is positive. */
  itkCudaOptionMacro(DabThreshold, double, options.detection.dabThreshold);

  /** Above 0, the labels are cells: each nucleus grown by this distance, up to its neighbours. GetTable then also has
   * each component's mean in nucleus and cell. It is in micrometres, or in pixels if their size is unknown. */
  itkCudaOptionMacro(Expansion, double, options.expansion);

  itkCudaOptionMacro(Seed, uint64_t, options.detection.seed);

  /** Whether the last component is opacity, so that a pixel is left out where it is 0. On by default for RGBAPixel. */
  itkSetMacro(HasAlpha, bool);
  itkGetConstMacro(HasAlpha, bool);
  itkBooleanMacro(HasAlpha);

  /** Optional. A file that progress is kept in, and that an update goes on from. It is the caller's to delete. */
  itkSetStringMacro(CheckpointFileName);
  itkGetStringMacro(CheckpointFileName);

  /** Why the last search did not use the tiles of its checkpoint, or empty. It is also given as a warning. */
  itkGetStringMacro(CheckpointNote);

  /** Optional. A checkpoint that was made with another text here is refused before any tile is read. The pixels of each
   * tile are compared in any case. */
  itkSetStringMacro(InputVersion);
  itkGetStringMacro(InputVersion);

  /** Optional. It says whether a region is known to be bare glass, from a slide's overview for instance. Such regions
   * are not pulled. */
  void
  SetEmptyRegionTest(std::function<bool(const RegionType &)> test)
  {
    m_EmptyRegionTest = std::move(test);
    this->Modified();
  }

  /** The second output. Updating it alone paints no labels, unless some were asked for before. */
  CudaNucleusSet *
  GetNuclei()
  {
    return static_cast<CudaNucleusSet *>(this->ProcessObject::GetOutput(NucleiName));
  }

  /** What the parameters and the input's information come to. A pixel size that is unknown is 0. */
  cudaseg::NucleusOptions
  GetOptions() const
  {
    this->Connect();
    return m_Segmenter.Detection();
  }

  using Superclass::MakeOutput;
  DataObject::Pointer
  MakeOutput(const ProcessObject::DataObjectIdentifierType & name) override
  {
    return name == NucleiName ? CudaNucleusSet::New().GetPointer() : Superclass::MakeOutput(name);
  }

protected:
  CudaBirthDeathImageFilter()
  {
    this->AddOptionalInputName("MaskImage", 1);
    this->AddOptionalInputName("ProbabilityImage", 2);
    this->SetOutput(NucleiName, CudaNucleusSet::New());
    m_Segmenter.settings.measures = true;
    m_Segmenter.settings.warn = [this](const std::string & text) {
      m_CheckpointNote = text;
      itkWarningMacro(<< text);
    };
  }

  ~CudaBirthDeathImageFilter() override = default;

  cudaseg::Segmenter &
  GetSegmenter() const override
  {
    return m_Segmenter;
  }

  void
  DescribeInputs(cudaseg::ImageSource & image, cudaseg::Segmenter::Images & others) const override
  {
    this->AddSource(others, "mask", this->GetMaskImage());
    this->AddSource(others, "probability", this->GetProbabilityImage());
    m_Shape = image.shape;
    if (!m_Annotations.empty())
    {
      if (this->GetMaskImage() != nullptr)
      {
        itkCudaInvalidInputMacro("there are both a mask image and annotations; set only one of them");
      }
      CudaTranslateErrors(this->GetNameOfClass(),
                          [&] { others["mask"] = cudaseg::Annotations(m_Annotations, m_Shape).Mask(); });
    }
    m_Segmenter.inputOptions.noAlpha = image.hasAlpha && !m_HasAlpha;
    image.hasAlpha = m_HasAlpha;
    if (m_EmptyRegionTest)
    {
      image.isEmpty = [this](const cudaseg::Window & box) { return m_EmptyRegionTest(this->RegionOf(box)); };
    }
    m_Segmenter.options.detection.pixelSize = { m_PixelSize[0], m_PixelSize[1] };
    m_Segmenter.options.checkpoint = m_CheckpointFileName;
    m_Segmenter.options.imageVersion = m_InputVersion;
  }

  bool
  KeepsResults() const override
  {
    return true;
  }

  bool
  NeedsWholeImage() const override
  {
    return false;
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    m_CheckpointNote = m_Segmenter.HasNuclei() ? m_CheckpointNote : "";
    Superclass::GenerateRegion(execution, region);
    this->GetNuclei()->SetNuclei(m_Segmenter.GetNuclei(), *this->GetInput());
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "PixelSize: " << m_PixelSize << '\n';
    os << indent << "HasAlpha: " << (this->GetHasAlpha() ? "On" : "Off") << '\n';
    os << indent << "CheckpointFileName: " << m_CheckpointFileName << '\n';
    os << indent << "Annotations: " << m_Annotations.size() << '\n';
    os << indent << "InputVersion: " << m_InputVersion << '\n';
  }

private:
  static constexpr const char * NucleiName = "Nuclei";

  PixelSizeType m_PixelSize{};
  bool          m_HasAlpha{ std::is_same_v<typename TInputImage::PixelType, RGBAPixel<ComponentType>> };
  std::string   m_CheckpointFileName;
  std::string   m_InputVersion;
  std::string   m_CheckpointNote;
  std::function<bool(const RegionType &)> m_EmptyRegionTest;
  std::vector<cudaseg::Annotation>        m_Annotations;

  mutable cudaseg::Shape           m_Shape;
  mutable cudaseg::NucleiSegmenter m_Segmenter;
};
} // namespace itk

#endif
