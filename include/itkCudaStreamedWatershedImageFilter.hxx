// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaStreamedWatershedImageFilter_hxx
#define itkCudaStreamedWatershedImageFilter_hxx

namespace itk
{
template <typename TInputImage, typename TOutputImage>
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::CudaStreamedWatershedImageFilter()
{
  this->AddOptionalInputName("MaskImage", 1);
  this->AddOptionalInputName("MarkerImage", 2);
}

template <typename TInputImage, typename TOutputImage>
void
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::VerifyInputInformation() const
{
  Superclass::VerifyInputInformation();
  const auto verify = [this](const ImageBase<ImageDimension> * image, const std::string & name) {
    if (image != nullptr && image->GetLargestPossibleRegion() != this->GetInput()->GetLargestPossibleRegion())
    {
      itkCudaInvalidInputMacro(name +
                               " has another size or start index than the input; resample it to the input's grid");
    }
  };
  verify(this->GetMaskImage(), "the mask");
  verify(this->GetMarkerImage(), "the marker image");
}

template <typename TInputImage, typename TOutputImage>
cudaseg::WatershedRequest
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::MakeRequest() const
{
  const TInputImage * input = this->GetInput();
  if (input == nullptr)
  {
    itkCudaInvalidInputMacro("the input is not set");
  }
  cudaseg::WatershedRequest request;
  request.job = { CudaExecution::ShapeOf(input->GetLargestPossibleRegion()),
                  cudaseg::ElementType::Of<InputPixelType>(),
                  cudaseg::ElementType::Of<OutputPixelType>(),
                  this->GetMaskImage() != nullptr,
                  this->GetMarkerImage() != nullptr };
  request.options.fullyConnected = m_FullyConnected;
  request.options.descent = m_Descent;
  if (m_UseImageSpacing)
  {
    std::array<double, 3> & spacing = request.options.slopeSpacing.emplace();
    for (unsigned int axis = 0; axis < 3; ++axis)
    {
      spacing[axis] = axis < ImageDimension ? std::abs(input->GetSpacing()[axis]) : 1;
    }
  }
  request.labelling = { m_Level, m_MinimumSize, m_NumberOfRegions, m_MarkWatershedLine };
  request.memoryBudget = m_MemoryBudget;
  request.slabDepth = static_cast<int64_t>(std::min<uint64_t>(m_SlabDepth, INT64_MAX));
  request.scratchDirectory = m_ScratchDirectory;
  const auto pulled = [](const DataObject * image, size_t bytes) {
    return image != nullptr && image->GetSource() ? bytes : 0;
  };
  request.pulledBytes = pulled(input, sizeof(InputPixelType)) + pulled(this->GetMaskImage(), 1) +
                        pulled(this->GetMarkerImage(), sizeof(OutputPixelType));
  return request;
}

template <typename TInputImage, typename TOutputImage>
uint64_t
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::GetLeastMemoryBudget() const
{
  const bool onDevice = this->GetBackend() != cudaseg::Backend::Cpu && !cudaseg::GetCudaStatus().devices.empty();
  return std::max(cudaseg::LeastBudget(this->MakeRequest(), onDevice), m_Run.NeededBudget());
}

template <typename TInputImage, typename TOutputImage>
void
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::EnlargeOutputRequestedRegion(DataObject * output)
{
  if (std::max(m_BasinsModified.GetMTime(), CudaUpstreamChangeTime(*this)) > m_BasinsMade.GetMTime())
  {
    m_Run.Forget();
  }
  CudaTranslateErrors(this->GetNameOfClass(), [this] {
    const cudaseg::Context context({ this->GetBackend(), 1, this->GetDevice(), {}, nullptr });
    m_Run.Plan(context, this->MakeRequest());
  });
  Superclass::EnlargeOutputRequestedRegion(output);
}

template <typename TInputImage, typename TOutputImage>
unsigned int
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::GetSlabAxis() const
{
  const RegionType & whole = this->GetInput()->GetLargestPossibleRegion();
  const auto         slices = static_cast<SizeValueType>(cudaseg::Squeezed(CudaExecution::ShapeOf(whole)).nz);
  unsigned int       axis = ImageDimension - 1;
  while (whole.GetSize(axis) != slices)
  {
    --axis;
  }
  return axis;
}

template <typename TInputImage, typename TOutputImage>
auto
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::GetSlab(int64_t first, int64_t end) const -> RegionType
{
  const unsigned int axis = this->GetSlabAxis();
  RegionType         slab = this->GetInput()->GetLargestPossibleRegion();
  slab.SetIndex(axis, slab.GetIndex(axis) + first);
  slab.SetSize(axis, end - first);
  return slab;
}

template <typename TInputImage, typename TOutputImage>
void
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::RequestOfInputs(const RegionType & region)
{
  for (const auto & input : this->GetInputs())
  {
    if (auto * image = dynamic_cast<ImageBase<ImageDimension> *>(input.GetPointer()))
    {
      image->SetRequestedRegion(region);
    }
  }
}

template <typename TInputImage, typename TOutputImage>
void
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::GenerateInputRequestedRegion()
{
  this->RequestOfInputs(m_Run.Streams() ? this->GetSlab(0, 1) : this->GetWorkRegion());
}

template <typename TInputImage, typename TOutputImage>
cudaseg::WatershedInput
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::ReadInputs(CudaExecution &    execution,
                                                                        const RegionType & region) const
{
  return { execution.Read(this->GetInput(), region),
           execution.Read(this->GetMaskImage(), region),
           execution.Read(this->GetMarkerImage(), region) };
}

template <typename TInputImage, typename TOutputImage>
void
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::GenerateRegion(CudaExecution &    execution,
                                                                            const RegionType & region)
{
  m_NumberOfLabels = 0;
  m_LargestLabel = 0;
  cudaseg::LabelCount labels;
  if (m_Run.Streams())
  {
    try
    {
      labels = this->Survey(execution.GetContext());
      this->Serve(execution.GetContext(), region);
    }
    catch (...)
    {
      m_Run.Forget(); // Auto may try again on the CPU.
      throw;
    }
  }
  else
  {
    const cudaseg::WatershedInput input = this->ReadInputs(execution, region);
    labels = m_Run.Segment(execution.GetContext(), input, this->WriteOutput(execution, region));
  }
  m_BasinsMade.Modified();
  m_NumberOfLabels = labels.count;
  m_LargestLabel = static_cast<OutputPixelType>(labels.largest);
}

template <typename TInputImage, typename TOutputImage>
cudaseg::LabelCount
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::Survey(cudaseg::Context & context)
{
  // Each slab is read on a stream of its own, so that its upload runs beside the kernels of the slab before.
  std::optional<CudaExecution> reading;
  const auto                   source = [&](int64_t first, int64_t end) {
    const RegionType slab = this->GetSlab(first, end);
    reading.reset();
    this->RequestOfInputs(slab);
    this->ProcessObject::GetPrimaryInput()->PropagateRequestedRegion();
    this->PullInputs();
    reading.emplace(
      cudaseg::ContextOptions{ context.GetBackend(), context.Threads(), context.GetPlace(), {}, nullptr });
    const cudaseg::WatershedInput input = this->ReadInputs(*reading, slab);
    reading->Finish();
    return input;
  };
  // The last slab of an input is of no use to anyone, and takes memory that the later passes count on.
  const auto done = [&] {
    reading.reset();
    for (const auto & input : this->GetInputs())
    {
      auto * image = dynamic_cast<ImageBase<ImageDimension> *>(input.GetPointer());
      if (image != nullptr && image->GetSource() && image->GetBufferedRegion() != image->GetLargestPossibleRegion())
      {
        image->ReleaseData();
      }
    }
    this->RequestOfInputs(this->GetInput()->GetLargestPossibleRegion());
  };
  return m_Run.Survey(context, { source, done });
}

template <typename TInputImage, typename TOutputImage>
void
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::Serve(cudaseg::Context & context,
                                                                   const RegionType & region)
{
  CudaExecution      host({ cudaseg::Backend::Cpu, context.Threads(), -1, {}, nullptr });
  OutputPixelType *  output = host.Write(this->GetOutput(), region);
  const unsigned int axis = this->GetSlabAxis();
  const int64_t      first = region.GetIndex(axis) - this->GetInput()->GetLargestPossibleRegion().GetIndex(axis);
  const int64_t      end = region.GetNumberOfPixels() > 0 ? first + region.GetSize(axis) : first;
  if (region == this->GetSlab(first, end))
  {
    m_Run.Write(context, first, end, output);
    return;
  }
  for (int64_t slice = first; slice < end; ++slice)
  {
    const RegionType     whole = this->GetSlab(slice, slice + 1);
    RegionType           part = whole;
    const cudaseg::Block labels(cudaseg::HostPlace, whole.GetNumberOfPixels() * sizeof(OutputPixelType));
    m_Run.Write(context, slice, slice + 1, static_cast<OutputPixelType *>(labels.Data()));
    part.Crop(region);
    cudaseg::Crop(
      host.GetContext(), labels.Data(), output, sizeof(OutputPixelType), CudaExecution::WindowOf(part, whole));
    output += part.GetNumberOfPixels();
  }
}

template <typename TInputImage, typename TOutputImage>
void
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::DiscardOutputs()
{
  m_Run.Forget();
  Superclass::DiscardOutputs();
}

template <typename TInputImage, typename TOutputImage>
void
CudaStreamedWatershedImageFilter<TInputImage, TOutputImage>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "FullyConnected: " << (m_FullyConnected ? "On" : "Off") << '\n';
  os << indent << "UseImageSpacing: " << (m_UseImageSpacing ? "On" : "Off") << '\n';
  os << indent << "Level: " << m_Level << '\n';
  os << indent << "MinimumSize: " << m_MinimumSize << '\n';
  os << indent << "NumberOfRegions: " << m_NumberOfRegions << '\n';
  os << indent << "MarkWatershedLine: " << (m_MarkWatershedLine ? "On" : "Off") << '\n';
  os << indent << "Descent: " << m_Descent << '\n';
  os << indent << "MemoryBudget: " << m_MemoryBudget << '\n';
  os << indent << "SlabDepth: " << m_SlabDepth << '\n';
  os << indent << "ScratchDirectory: " << m_ScratchDirectory << '\n';
  os << indent << "NumberOfLabels: " << m_NumberOfLabels << '\n';
  os << indent << "LargestLabel: " << m_LargestLabel << '\n';
  os << indent << "Streamed: " << (this->GetStreamed() ? "Yes" : "No") << '\n';
  os << indent << "LastSlabDepth: " << this->GetLastSlabDepth() << '\n';
}
} // namespace itk

#endif
