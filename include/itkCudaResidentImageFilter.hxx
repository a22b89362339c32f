// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaResidentImageFilter_hxx
#define itkCudaResidentImageFilter_hxx

namespace itk
{
template <typename TInputImage, typename TOutputImage, typename TParent>
CudaResidentImageFilter<TInputImage, TOutputImage, TParent>::CudaResidentImageFilter()
{
  this->SetNthOutput(0, Self::MakeOutput(0)); // ImageSource's constructor could only make a plain image.
}

template <typename TInputImage, typename TOutputImage, typename TParent>
DataObject::Pointer
CudaResidentImageFilter<TInputImage, TOutputImage, TParent>::MakeOutput(ProcessObject::DataObjectPointerArraySizeType)
{
  const auto image = ResidentOutputImageType::New();
  image->SetKeepOnDevice(m_KeepOutputOnDevice);
  return image.GetPointer();
}

template <typename TInputImage, typename TOutputImage, typename TParent>
void
CudaResidentImageFilter<TInputImage, TOutputImage, TParent>::SetKeepOutputOnDevice(bool keep)
{
  // There is no call of Modified(), because the pixels would come out the same.
  m_KeepOutputOnDevice = keep;
  for (DataObject * output : CudaOutputsOf(*this))
  {
    if (auto * resident = dynamic_cast<CudaResidentData *>(output))
    {
      resident->SetKeepOnDevice(keep);
    }
  }
}

template <typename TInputImage, typename TOutputImage, typename TParent>
auto
CudaResidentImageFilter<TInputImage, TOutputImage, TParent>::GetWorkRegion() const -> RegionType
{
  RegionType region = this->GetOutput()->GetRequestedRegion();
  region.PadByRadius(this->GetReach());
  region.Crop(this->GetOutput()->GetLargestPossibleRegion());
  return this->GetOutput()->GetRequestedRegion().GetNumberOfPixels() > 0 ? region
                                                                         : this->GetOutput()->GetRequestedRegion();
}

template <typename TInputImage, typename TOutputImage, typename TParent>
void
CudaResidentImageFilter<TInputImage, TOutputImage, TParent>::EnlargeOutputRequestedRegion(DataObject * output)
{
  if (this->NeedsWholeImage())
  {
    output->SetRequestedRegionToLargestPossibleRegion();
  }
}

template <typename TInputImage, typename TOutputImage, typename TParent>
void
CudaResidentImageFilter<TInputImage, TOutputImage, TParent>::GenerateInputRequestedRegion()
{
  const RegionType region = this->GetWorkRegion();
  for (DataObject * input : CudaInputsOf(*this))
  {
    if (auto * image = dynamic_cast<ImageBase<ImageDimension> *>(input))
    {
      image->SetRequestedRegion(region);
    }
  }
}

template <typename TInputImage, typename TOutputImage, typename TParent>
void
CudaResidentImageFilter<TInputImage, TOutputImage, TParent>::SetOutput(
  const ProcessObject::DataObjectIdentifierType & name,
  DataObject *                                    output)
{
  if (DataObject * old = this->ProcessObject::GetOutput(name); old != output)
  {
    CudaResidentData::HandOver(old);
  }
  ProcessObject::SetOutput(name, output);
}

template <typename TInputImage, typename TOutputImage, typename TParent>
void
CudaResidentImageFilter<TInputImage, TOutputImage, TParent>::PrintSelf(std::ostream & os, Indent indent) const
{
  Superclass::PrintSelf(os, indent);
  os << indent << "KeepOutputOnDevice: " << (m_KeepOutputOnDevice ? "On" : "Off") << '\n';
}
} // namespace itk

#endif
