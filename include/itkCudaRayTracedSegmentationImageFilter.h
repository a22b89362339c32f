// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaRayTracedSegmentationImageFilter_h
#define itkCudaRayTracedSegmentationImageFilter_h

#include "itkCudaSlabImageFilter.h"
#include "itkMatrix.h"
#include "cudaseg/ray_tracing/segmenter.h"

namespace itk
{
/** \class CudaRayTracedSegmentationImageFilter
 * \brief Real-time segmentation of grey values, colour, bands, depth, points or an edge map, in 2D and 3D.
 *
 * Seeds send rays through the image and link into a net, which is then completed and merged. With depth, the regions
 * are planes. cudaseg::RayTracer has the contract. Lengths are in pixels, whatever the spacing.
 *
 * The input is a VectorImage, or an Image of scalars, RGBPixel, RGBAPixel or Vector. The alpha of an RGBAPixel serves
 * as a mask. The filter needs the whole image, and keeps its working memory for the next frame.
 *
 * \code
 * auto regions = itk::CudaRayTracedSegmentationImageFilter<itk::Image<itk::RGBPixel<uint8_t>, 2>>::New();
 * regions->SetInput(photograph);
 * regions->Update();
 * \endcode
 *
 * After L. Petrescu, A. Morar, F. Moldoveanu and A. Moldoveanu, "GPU Sparse Ray-Traced Segmentation", IEEE Access 7,
 * 2019, doi:10.1109/ACCESS.2019.2917721. It declares a patent application; see NOTICE.
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage,
          typename TOutputImage = Image<uint32_t, TInputImage::ImageDimension>,
          typename TDepthImage = Image<uint16_t, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT CudaRayTracedSegmentationImageFilter : public CudaSlabImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaRayTracedSegmentationImageFilter);

  using Self = CudaRayTracedSegmentationImageFilter;
  using Superclass = CudaSlabImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using Superclass::ImageDimension;
  using typename Superclass::InputPixelType;
  using typename Superclass::RegionType;
  using ComponentType = typename NumericTraits<InputPixelType>::ValueType;
  using DepthImageType = TDepthImage;
  using EdgeImageType = Image<float, ImageDimension>;
  using MaskImageType = Image<uint8_t, ImageDimension>;

  itkCudaAssertPixelTypeMacro(ComponentType);
  itkCudaAssertPixelTypeMacro(typename TDepthImage::PixelType);
  itkCudaAssertLabelTypeMacro(typename TOutputImage::PixelType);

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaRayTracedSegmentationImageFilter);

  /** Optional. Where it is 0 the label is 0. */
  itkSetInputMacro(MaskImage, MaskImageType);
  itkGetInputMacro(MaskImage, MaskImageType);

  /** Optional: depth beside the input's colour or bands. It needs the camera. */
  itkSetInputMacro(DepthImage, DepthImageType);
  itkGetInputMacro(DepthImage, DepthImageType);

  /** Optional: high on borders. It takes the place of the flux of the input's colour or bands. */
  itkSetInputMacro(EdgeImage, EdgeImageType);
  itkGetInputMacro(EdgeImage, EdgeImageType);

  /** What the input holds. Auto is Depth if there is a camera and no depth image, and else Colour for RGBPixel,
   * RGBAPixel and three components of bytes, and else Bands. */
  itkCudaOptionMacro(InputKind, cudaseg::RayInput, options.kind);

  /** cudaseg::RayOptions describes these. */
  itkCudaOptionMacro(OutputKind, cudaseg::RayOutput, options.tracing.output);
  itkCudaOptionMacro(SeedSpacing, int, options.tracing.seedSpacing);
  itkCudaOptionMacro(Sensitivity, double, options.tracing.sensitivity);
  itkCudaOptionMacro(LinkLimit, int, options.tracing.linkLimit);
  itkCudaOptionMacro(MinimumSize, std::optional<uint64_t>, options.tracing.minimumSize);
  itkCudaOptionMacro(UnvisitedLabel, uint64_t, options.tracing.unvisited);
  itkCudaOptionMacro(Camera, cudaseg::Camera, options.tracing.camera);

  /** Sets the camera from the matrix with the rows (fx, 0, cx), (0, fy, cy) and (0, 0, 1), and the units of depth in a
   * metre. Throws for any other matrix, such as one that is transposed or has a skew. */
  void
  SetCameraMatrix(const Matrix<double, 3, 3> & matrix, double unitsPerMetre)
  {
    std::array<double, 9> rows{};
    std::copy_n(matrix.GetVnlMatrix().data_block(), rows.size(), rows.begin());
    CudaTranslateErrors(this->GetNameOfClass(),
                        [&] { this->SetCamera(cudaseg::Camera::FromMatrix(rows, unitsPerMetre)); });
  }

  /** The camera's units in a metre, which is all that points need of it. For them the default, 0, stands for metres. */
  itkCudaOptionMacro(DepthScale, double, options.tracing.camera.unitsPerMetre);

  /** Whether a region keeps its label from frame to frame, as cudaseg::Tracker describes. Off by default. Each update
   * of a 2D image is then the next frame, and a 3D image is a whole video whose frames are its slices. */
  itkCudaOptionMacro(TrackRegions, bool, options.tracks);
  itkBooleanMacro(TrackRegions);

  /** The most frames that a region may vanish for and keep its label. */
  itkCudaOptionMacro(MaximumGap, int, options.tracking.maximumGap);

  /** Starts a new video, whose labels count from 1 again. */
  void
  ResetTracking()
  {
    m_Segmenter.ResetTracking();
    this->Modified();
  }

  /** 0, the default, has each estimated from the frame. */
  itkCudaOptionMacro(Noise, double, options.tracing.thresholds.noise);
  itkCudaOptionMacro(EdgeThreshold, double, options.tracing.thresholds.edge);
  itkCudaOptionMacro(LinkThreshold, double, options.tracing.thresholds.link);
  itkCudaOptionMacro(DepthNoise, double, options.tracing.thresholds.depthNoise);

  /** Whether GetTable and GetRegions have each region's measures. Off by default, since it brings the frame to the
   * host. */
  itkCudaOptionMacro(MeasureRegions, bool, settings.measures);
  itkBooleanMacro(MeasureRegions);

  /** Of the last update, and valid until the next. Positions are relative to the start of the largest possible region.
   */
  const cudaseg::RegionTable &
  GetRegions() const
  {
    return m_Segmenter.Regions();
  }

  /** Those of the last update. Setting them keeps a video's frames from each having their own. */
  const cudaseg::RayThresholds &
  GetThresholdsInUse() const
  {
    return m_Segmenter.Result().thresholds;
  }

  /** Frees the buffers that are kept for the next frame, and the table of regions. Tracked labels go on. */
  void
  ReleaseWorkingMemory()
  {
    m_Segmenter.ReleaseWorkingMemory();
  }

protected:
  CudaRayTracedSegmentationImageFilter()
  {
    this->AddOptionalInputName("MaskImage", 1);
    this->AddOptionalInputName("DepthImage", 2);
    this->AddOptionalInputName("EdgeImage", 3);
  }

  ~CudaRayTracedSegmentationImageFilter() override = default;

  cudaseg::Segmenter &
  GetSegmenter() const override
  {
    return m_Segmenter;
  }

  void
  DescribeInputs(cudaseg::ImageSource &, cudaseg::Segmenter::Images & others) const override
  {
    this->AddSource(others, "mask", this->GetMaskImage());
    this->AddSource(others, "depth", this->GetDepthImage());
    this->AddSource(others, "edges", this->GetEdgeImage());
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    const cudaseg::Camera camera = this->GetCamera();
    os << indent << "OutputKind: " << this->GetOutputKind() << '\n';
    os << indent << "Camera: " << camera.fx << ' ' << camera.fy << ' ' << camera.cx << ' ' << camera.cy << ' '
       << camera.unitsPerMetre << '\n';
    os << indent << "MeasureRegions: " << (this->GetMeasureRegions() ? "On" : "Off") << '\n';
  }

private:
  mutable cudaseg::RayTracingSegmenter m_Segmenter;
};
} // namespace itk

#endif
