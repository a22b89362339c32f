// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaSlabImageFilter_hxx
#define itkCudaSlabImageFilter_hxx


namespace itk
{
template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::VerifyInputInformation() const
{
  for (const auto & name : this->GetInputNames())
  {
    const auto * image = dynamic_cast<const ImageBase<ImageDimension> *>(this->ProcessObject::GetInput(name));
    if (image != nullptr && image->GetLargestPossibleRegion() != this->GetInput()->GetLargestPossibleRegion())
    {
      itkCudaInvalidInputMacro("the " + name +
                               " has another size or start index than the input; resample it to the input's grid");
    }
  }
  Superclass::VerifyInputInformation();
}

template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::EnlargeOutputRequestedRegion(DataObject * output)
{
  // The time falls when a user's edit to an intermediate image is undone.
  if (m_ResultsOutdated.GetMTime() > m_ResultsMade.GetMTime() ||
      CudaUpstreamChangeTime(*this, this->GetUnkeptInput()) != m_UpstreamTime)
  {
    this->DropResults();
  }
  CudaTranslateErrors(this->GetNameOfClass(), [this] { this->ChooseAndPlan(); });
  Superclass::EnlargeOutputRequestedRegion(output);
}

template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::ChooseAndPlan()
{
  cudaseg::Segmenter & segmenter = this->Connect();
  const auto           optionsFor = [this](cudaseg::Backend backend) {
    return cudaseg::ContextOptions{ backend, 1, this->GetDevice(), {}, nullptr };
  };
  if (const cudaseg::Backend backend = this->GetBackend(); backend != cudaseg::Backend::Auto)
  {
    segmenter.Plan(cudaseg::Context(optionsFor(backend)));
    return;
  }
  if (!m_HasResults)
  {
    m_CpuReason = Superclass::ChooseCpuReason();
  }
  if (m_CpuReason.empty())
  {
    try
    {
      const cudaseg::Context context(optionsFor(cudaseg::Backend::Auto));
      if (context.OnDevice())
      {
        segmenter.Plan(context);
        return;
      }
      m_CpuReason = context.Note();
    }
    catch (const cudaseg::BudgetError & error) // The CPU may do with less.
    {
      m_CpuReason = std::string("on the GPU, ") + error.what();
    }
    catch (const cudaseg::Error & error)
    {
      if (!error.IsOfTheGpu())
      {
        throw;
      }
      itkWarningMacro("Running on the CPU: " << error.what());
      m_CpuReason = error.what();
    }
  }
  segmenter.Plan(cudaseg::Context(optionsFor(cudaseg::Backend::Cpu)));
}

template <typename TInputImage, typename TOutputImage>
std::string
CudaSlabImageFilter<TInputImage, TOutputImage>::ChooseCpuReason()
{
  // Since the plan was made, a filter upstream may have started CUDA or left an input on the device. A plan that holds
  // the whole image has pulled all of it, so it can still give way to any other.
  if (m_CpuReason == cudaseg::SmallJobNote && !m_HasResults && !this->GetStreamed() &&
      Superclass::ChooseCpuReason().empty())
  {
    this->ChooseAndPlan();
  }
  return m_CpuReason;
}

template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::CheckResults()
{
  // A filter that kept nothing would read its inputs again in these two cases. It would not for a further piece of the
  // same output, and a check for each piece would cost too much.
  const bool changed = this->GetMTime() > m_ResultsMade.GetMTime();
  if (m_HasResults && (changed || this->GetOutput()->GetDataReleased()))
  {
    const CudaInputFingerprint now = CudaFingerprintInputs(*this, CudaThreadLimit(*this), this->GetUnkeptInput());
    if (now.value != m_Fingerprint.value || (changed && !now.isComplete))
    {
      this->DropResults();
    }
  }
}

template <typename TInputImage, typename TOutputImage>
template <typename TImage>
cudaseg::ImageSource
CudaSlabImageFilter<TInputImage, TOutputImage>::SourceOf(const TImage * input, const std::string & name) const
{
  using Pixel = typename TImage::PixelType;
  using Component = typename NumericTraits<Pixel>::ValueType;
  cudaseg::ImageSource source = CudaDescribeImage(input, name);
  source.isRgb = source.hasAlpha || std::is_same_v<Pixel, RGBPixel<Component>>;
  auto * self = const_cast<Self *>(this); // The source is read only during an update.
  source.release = [self] { self->ReleaseSlabs(); };
  source.read = [self, input](cudaseg::Context & context, const cudaseg::Window & box) {
    CudaExecution & reading = self->ReadingFor(context, self->RegionOf(box));
    const auto *    pixels = reinterpret_cast<const Component *>(reading.Read(input, self->RegionOf(box)));
    if (&reading != self->m_Execution)
    {
      reading.Finish();
    }
    return cudaseg::ImagePart{ pixels, box, context.GetPlace() };
  };
  return source;
}

template <typename TInputImage, typename TOutputImage>
CudaExecution &
CudaSlabImageFilter<TInputImage, TOutputImage>::ReadingFor(const cudaseg::Context & context, const RegionType & region)
{
  if (!this->GetStreamed() && &context == &m_Execution->GetContext() &&
      region == this->GetInput()->GetLargestPossibleRegion())
  {
    return *m_Execution;
  }
  if (m_Reading && m_ReadRegion == region && m_Reading->GetContext().GetPlace() == context.GetPlace())
  {
    return *m_Reading;
  }
  m_Reading.reset();
  m_ReadRegion = region;
  if (this->GetStreamed())
  {
    this->RequestOfInputs(region);
    this->ProcessObject::GetPrimaryInput()->PropagateRequestedRegion();
    this->PullInputs();
    if (!context.OnDevice())
    {
      this->FetchInputs();
    }
  }
  // It has a stream of its own, so that uploads run beside the context's kernels.
  return m_Reading.emplace(cudaseg::ContextOptions{ context.GetBackend(), context.Threads(), context.GetPlace() });
}

template <typename TInputImage, typename TOutputImage>
cudaseg::Segmenter &
CudaSlabImageFilter<TInputImage, TOutputImage>::Connect() const
{
  if (this->GetInput() == nullptr)
  {
    itkCudaInvalidInputMacro("the input is not set");
  }
  cudaseg::Segmenter & segmenter = this->GetSegmenter();
  segmenter.settings.memoryBudget = m_MemoryBudget;
  segmenter.settings.scratchDirectory = m_ScratchDirectory;
  segmenter.settings.labelType = cudaseg::ElementType::Of<OutputPixelType>();
  segmenter.settings.spelling = cudaseg::Spelling::Itk;
  cudaseg::ImageSource       image = this->SourceOf(this->GetInput(), "the image");
  cudaseg::Segmenter::Images others;
  this->DescribeInputs(image, others);
  CudaTranslateErrors(this->GetNameOfClass(), [&] { segmenter.SetInputs(image, others); });
  return segmenter;
}

template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::GenerateOutputInformation()
{
  Superclass::GenerateOutputInformation();
  this->Connect();
}

template <typename TInputImage, typename TOutputImage>
auto
CudaSlabImageFilter<TInputImage, TOutputImage>::RegionOf(const cudaseg::Window & box) const -> RegionType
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

template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::RequestOfInputs(const RegionType & region)
{
  for (DataObject * input : CudaInputsOf(*this))
  {
    if (auto * image = dynamic_cast<ImageBase<ImageDimension> *>(input))
    {
      image->SetRequestedRegion(region);
    }
  }
}

template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::GenerateInputRequestedRegion()
{
  // A filter that streams pulls its inputs itself, so until then it asks for as little as it can.
  this->RequestOfInputs(this->GetStreamed() ? this->RegionOf({}) : this->GetInput()->GetLargestPossibleRegion());
}

template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::ReleaseSlabs()
{
  m_Reading.reset();
  for (DataObject * input : CudaInputsOf(*this))
  {
    auto * image = dynamic_cast<ImageBase<ImageDimension> *>(input);
    if (image != nullptr && image->GetSource() && image->GetBufferedRegion() != image->GetLargestPossibleRegion())
    {
      image->ReleaseData();
    }
  }
}

template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::Execute(CudaExecution & execution)
{
  this->CheckResults();
  try
  {
    Superclass::Execute(execution);
  }
  catch (...)
  {
    m_Reading.reset();
    throw;
  }
  if (this->GetStreamed()) // So that the user's Update() of an input gives all of it.
  {
    this->RequestOfInputs(this->GetInput()->GetLargestPossibleRegion());
  }
  if (!m_HasResults && this->KeepsResults())
  {
    m_Fingerprint = CudaFingerprintInputs(*this, CudaThreadLimit(*this), this->GetUnkeptInput());
    m_HasResults = true;
  }
  m_ResultsMade.Modified();
  m_UpstreamTime = CudaUpstreamChangeTime(*this, this->GetUnkeptInput());
}

template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::GenerateRegion(CudaExecution & execution, const RegionType &)
{
  cudaseg::Segmenter &     segmenter = this->GetSegmenter();
  cudaseg::Context &       context = execution.GetContext();
  CudaExecution            host({ cudaseg::Backend::Cpu, 1 });
  const cudaseg::LabelSink sink = [&](size_t output, const cudaseg::Window & box, cudaseg::Place place) {
    return cudaseg::LabelRoom{
      (place == context.GetPlace() ? execution : host).Write(this->GetOutput(output), this->RegionOf(box)), place
    };
  };
  m_Execution = &execution;
  m_Counts.clear();
  m_Tables.clear();
  const bool isWritten = segmenter.Run(context, sink);
  for (size_t output = 0; output < segmenter.Results(); ++output)
  {
    m_Counts.push_back({ segmenter.Count(output).count, segmenter.Count(output).largest });
    if (const RegionType region = this->GetOutput(output)->GetRequestedRegion();
        !isWritten && region.GetNumberOfPixels() > 0)
    {
      segmenter.WriteLabels(
        context, CudaExecution::WindowOf(region, this->GetInput()->GetLargestPossibleRegion()), output, sink);
    }
    if (segmenter.settings.measures)
    {
      m_Tables.push_back(segmenter.GetTable(context, output));
    }
  }
  context.Synchronize();
  this->ReleaseSlabs();
}

template <typename TInputImage, typename TOutputImage>
const cudaseg::Table &
CudaSlabImageFilter<TInputImage, TOutputImage>::GetTable(unsigned int output) const
{
  if (output >= m_Tables.size())
  {
    itkCudaInvalidInputMacro("there is no table for output " + std::to_string(output) +
                             "; call MeasureBasinsOn, MeasureSegmentsOn or MeasureRegionsOn, and update the filter");
  }
  return m_Tables[output];
}

template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::DiscardOutputs()
{
  this->DropResults();
  Superclass::DiscardOutputs();
}

template <typename TInputImage, typename TOutputImage>
void
CudaSlabImageFilter<TInputImage, TOutputImage>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "MemoryBudget: " << m_MemoryBudget << '\n';
  os << indent << "ScratchDirectory: " << m_ScratchDirectory << '\n';
  os << indent << "Streamed: " << (this->GetStreamed() ? "Yes" : "No") << '\n';
  os << indent << "NumberOfLabels: " << this->GetNumberOfLabels() << '\n';
  for (const cudaseg::Option & option : this->GetSegmenter().ListOptions())
  {
    if (!option.itkName.empty())
    {
      os << indent << option.itkName << ": " << option.DescribeValue() << '\n';
    }
  }
}
} // namespace itk

#endif
