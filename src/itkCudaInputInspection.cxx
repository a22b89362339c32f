// SPDX-License-Identifier: Apache-2.0
#include "itkCudaInputInspection.h"

#include "itkCudaImportImageContainer.h"
#include "itkCudaPipelineScope.h"
#include "itkCudaResidentData.h"
#include "itkImage.h"
#include "itkRGBAPixel.h"
#include "itkRGBPixel.h"
#include "itkVectorImage.h"
#include "cudaseg/runtime/fingerprint.h"

#include <algorithm>
#include <optional>

namespace itk
{
namespace
{
/** An image, whatever its type. */
struct ImageFacts
{
  SizeValueType requestedPixels = 0;
  SizeValueType allPixels = 0;
  bool          isAllBuffered = false;

  /** Unless the type is known, the bytes are a guess and there is no host memory. */
  bool                    isTypeKnown = false;
  size_t                  pixelBytes = 0;
  void *                  host = nullptr;
  size_t                  hostBytes = 0;
  const cudaseg::Mirror * mirror = nullptr;

  cudaseg::Residency
  GetResidency() const
  {
    return mirror != nullptr ? mirror->GetResidency() : cudaseg::Residency::Host;
  }
};

template <typename TImage>
bool
InspectAs(const DataObject * data, size_t componentBytes, ImageFacts & facts)
{
  const auto * image = dynamic_cast<const TImage *>(data);
  if (image == nullptr)
  {
    return false;
  }
  facts.pixelBytes = image->GetNumberOfComponentsPerPixel() * componentBytes;
  if (auto * container = const_cast<typename TImage::PixelContainer *>(image->GetPixelContainer()))
  {
    using Element = typename TImage::PixelContainer::Element;
    facts.host = container->GetBufferPointer();
    facts.hostBytes = container->Size() * sizeof(Element);
    // A plain image may have been grafted from a resident one.
    const auto * shared = dynamic_cast<const CudaImportImageContainer<SizeValueType, Element> *>(container);
    facts.mirror = shared != nullptr ? &shared->GetMirror() : facts.mirror;
  }
  return true;
}

template <unsigned int VDimension, typename... TScalars>
bool
InspectAmong(const DataObject * data, ImageFacts & facts)
{
  return (InspectAs<Image<TScalars, VDimension>>(data, sizeof(TScalars), facts) || ...) ||
         (InspectAs<VectorImage<TScalars, VDimension>>(data, sizeof(TScalars), facts) || ...) ||
         InspectAs<Image<RGBPixel<uint8_t>, VDimension>>(data, 1, facts) ||
         InspectAs<Image<RGBAPixel<uint8_t>, VDimension>>(data, 1, facts);
}

template <unsigned int VDimension>
std::optional<ImageFacts>
InspectIn(const DataObject * data)
{
  const auto * image = dynamic_cast<const ImageBase<VDimension> *>(data);
  if (image == nullptr)
  {
    return std::nullopt;
  }
  ImageFacts facts;
  facts.requestedPixels = image->GetRequestedRegion().GetNumberOfPixels();
  facts.allPixels = image->GetLargestPossibleRegion().GetNumberOfPixels();
  facts.isAllBuffered = image->GetBufferedRegion() == image->GetLargestPossibleRegion();
  facts.pixelBytes = image->GetNumberOfComponentsPerPixel() * sizeof(float);
  facts.mirror = CudaResidentData::MirrorOf(data);
  if constexpr (VDimension <= 3)
  {
    facts.isTypeKnown =
      InspectAmong<VDimension, float, uint8_t, uint16_t, int16_t, uint32_t, int32_t, double, uint64_t>(data, facts);
  }
  return facts;
}

/** Nothing for a data object that is not an image. */
std::optional<ImageFacts>
Inspect(const DataObject * data)
{
  std::optional<ImageFacts> facts = InspectIn<2>(data);
  facts = facts ? facts : InspectIn<3>(data);
  return facts ? facts : InspectIn<4>(data);
}

/** Calls `visit(input)` for the inputs of a filter and, wherever that returns true, for those of the input's source.
 * One use of `ignored` as the filter's own input is left out. */
template <typename TVisit>
void
WalkUpstream(const ProcessObject & process, const DataObject * ignored, const TVisit & visit)
{
  std::vector<const ProcessObject *> processes{ &process };
  for (size_t next = 0; next < processes.size(); ++next)
  {
    for (const DataObject * input : CudaInputsOf(*processes[next]))
    {
      if (next == 0 && input == ignored)
      {
        ignored = nullptr;
        continue;
      }
      const ProcessObject * source = input->GetSource().GetPointer();
      if (visit(*input) && source != nullptr &&
          std::find(processes.begin(), processes.end(), source) == processes.end())
      {
        processes.push_back(source);
      }
    }
  }
}
} // namespace

bool
CudaIsImage(const DataObject * data)
{
  return Inspect(data).has_value();
}

cudaseg::Workload
CudaEstimateWorkload(const ProcessObject & process, double secondsPerPixel, CudaJobExtent extent)
{
  const auto pixelsOf = [extent](const ImageFacts & image) {
    return extent == CudaJobExtent::WholeImage ? image.allPixels : image.requestedPixels;
  };
  cudaseg::Workload work;
  for (const DataObject * input : CudaInputsOf(process))
  {
    if (const auto image = Inspect(input))
    {
      work.threadSeconds = std::max(work.threadSeconds, static_cast<double>(pixelsOf(*image)) * secondsPerPixel);
      work.inputOnDevice = work.inputOnDevice || image->GetResidency() == cudaseg::Residency::Device;
      work.transferBytes +=
        image->GetResidency() == cudaseg::Residency::Host ? pixelsOf(*image) * image->pixelBytes : 0;
    }
  }
  for (const DataObject * output : CudaOutputsOf(process))
  {
    const auto * resident = dynamic_cast<const CudaResidentData *>(output);
    if (const auto image = Inspect(output); image && resident != nullptr && !resident->GetKeepOnDevice())
    {
      work.transferBytes += pixelsOf(*image) * image->pixelBytes;
    }
  }
  return work;
}

ModifiedTimeType
CudaUpstreamChangeTime(const ProcessObject & process, const DataObject * ignored)
{
  ModifiedTimeType latest = 0;
  WalkUpstream(process, ignored, [&latest](const DataObject & input) {
    const auto source = input.GetSource();
    // Generating an image modifies it just before its update time. A later modification is the user's,
    // and is gone once the image is released.
    if (!source || (input.GetMTime() > input.GetUpdateMTime() && !input.GetDataReleased()))
    {
      latest = std::max(latest, input.GetMTime());
    }
    latest = std::max(latest, source ? source->GetMTime() : 0);
    return true;
  });
  return latest;
}

std::optional<uint64_t>
CudaFingerprintImage(const DataObject & data, int threads)
{
  const auto image = Inspect(&data);
  if (!image || (!image->isTypeKnown && image->GetResidency() != cudaseg::Residency::Device))
  {
    return std::nullopt;
  }
  return image->mirror != nullptr ? image->mirror->Identify({ image->host, image->hostBytes }, threads)
                                  : cudaseg::Fingerprint(image->host, image->hostBytes, threads);
}

CudaInputFingerprint
CudaFingerprintInputs(const ProcessObject & process, int threads, const DataObject * ignored)
{
  CudaInputFingerprint fingerprint;
  WalkUpstream(process, ignored, [&](const DataObject & input) {
    const auto image = Inspect(&input);
    if (!image) // A constant is taken as it stands, and changes only by way of Modified().
    {
      return false;
    }
    if (input.GetSource() && !image->isAllBuffered)
    {
      return true;
    }
    const std::optional<uint64_t> value = CudaFingerprintImage(input, threads);
    fingerprint.isComplete = fingerprint.isComplete && value.has_value();
    fingerprint.value = cudaseg::MixFingerprint(fingerprint.value, value.value_or(0));
    return false;
  });
  return fingerprint;
}
} // namespace itk
