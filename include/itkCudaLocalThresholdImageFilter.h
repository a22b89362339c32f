// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaLocalThresholdImageFilter_h
#define itkCudaLocalThresholdImageFilter_h

#include "itkCudaResidentImageFilter.h"
#include "cudaseg/filters/threshold/local_threshold.h"

namespace itk
{
/** \class CudaLocalThresholdImageFilter
 * \brief Writes 1 where a pixel is above the weighted mean of the pixels around it, and 0 elsewhere.
 *
 * It finds objects in an unevenly lit image. The result is that of scikit-image's threshold_local, and a streamed piece
 * has the same bytes as the whole image.
 *
 * \code
 * auto bright = itk::CudaLocalThresholdImageFilter<Floats>::New();
 * bright->SetInput(floats);
 * bright->SetBlockSize(15);
 * bright->Update();
 * \endcode
 *
 * \sa CudaOtsuThresholdImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage = Image<uint8_t, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT CudaLocalThresholdImageFilter : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaLocalThresholdImageFilter);

  using Self = CudaLocalThresholdImageFilter;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using typename Superclass::InputPixelType;
  using typename Superclass::OutputPixelType;
  using typename Superclass::RegionType;
  using typename Superclass::SizeType;

  itkCudaAssertPixelTypeMacro(InputPixelType);
  static_assert(std::is_same_v<OutputPixelType, uint8_t>, "The output pixel type must be uint8.");

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaLocalThresholdImageFilter);

  /** The odd size of the neighbourhood, in pixels. It should be well above an object's. The default is 51. */
  itkSetMacro(BlockSize, SizeType);
  itkGetConstMacro(BlockSize, SizeType);

  /** Sets it for all axes. */
  void
  SetBlockSize(SizeValueType size)
  {
    this->SetBlockSize(SizeType::Filled(size));
  }

  /** It is subtracted from the mean. A negative one keeps the background's noise out. The default is 0. */
  itkSetMacro(Offset, double);
  itkGetConstMacro(Offset, double);

protected:
  CudaLocalThresholdImageFilter() = default;
  ~CudaLocalThresholdImageFilter() override = default;

  SizeType
  GetReach() const override
  {
    SizeType reach{};
    for (unsigned int axis = 0; axis < Superclass::ImageDimension; ++axis)
    {
      reach[axis] = CudaTranslateErrors(
        this->GetNameOfClass(), [&] { return cudaseg::LocalThresholdReach(static_cast<int64_t>(m_BlockSize[axis])); });
    }
    return reach;
  }

  void
  GenerateRegion(CudaExecution & execution, const RegionType & region) override
  {
    cudaseg::LocalThresholdOptions options{ { 1, 1, 1 }, m_Offset };
    for (unsigned int axis = 0; axis < Superclass::ImageDimension; ++axis)
    {
      options.blockSize[axis] = static_cast<int64_t>(m_BlockSize[axis]);
    }
    const auto * input = execution.Read(this->GetInput(), region);
    cudaseg::MarkAboveLocalMean(
      execution.GetContext(), input, this->WriteOutput(execution, region), CudaExecution::ShapeOf(region), options);
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "BlockSize: " << m_BlockSize << '\n';
    os << indent << "Offset: " << m_Offset << '\n';
  }

private:
  SizeType m_BlockSize{ SizeType::Filled(cudaseg::LocalThresholdOptions{}.blockSize[0]) };
  double   m_Offset{ 0 };
};
} // namespace itk

#endif
