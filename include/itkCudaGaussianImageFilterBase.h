// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaGaussianImageFilterBase_h
#define itkCudaGaussianImageFilterBase_h

#include "itkCudaResidentImageFilter.h"
#include "cudaseg/filters/gaussian/gaussian.h"

namespace itk
{
/** The output of a Gaussian filter: float, or double for a double input. */
template <typename TInputImage>
using CudaGaussianOutputImage =
  Image<cudaseg::GaussianReal<typename TInputImage::PixelType>, TInputImage::ImageDimension>;

/** \class CudaGaussianImageFilterBase
 * \brief The parameters and the margin that the Gaussian filters share.
 *
 * Kernels reach 4 sigma and borders are replicated, so any streamed division gives the same bytes.
 *
 * \ingroup CudaSegmentation
 */
template <typename TInputImage, typename TOutputImage>
class ITK_TEMPLATE_EXPORT CudaGaussianImageFilterBase : public CudaResidentImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaGaussianImageFilterBase);

  using Self = CudaGaussianImageFilterBase;
  using Superclass = CudaResidentImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using Superclass::ImageDimension;
  using typename Superclass::SizeType;
  using SigmaArrayType = FixedArray<double, ImageDimension>;

  itkCudaAssertPixelTypeMacro(typename TInputImage::PixelType);
  static_assert(
    std::is_same_v<typename TOutputImage::PixelType, cudaseg::GaussianReal<typename TInputImage::PixelType>>,
    "The output pixel type must be float, or double for a double input.");

  itkOverrideGetNameOfClassMacro(CudaGaussianImageFilterBase);

  /** The standard deviation along each axis, in physical units. The default is 1, and 0 does not smooth. */
  itkSetMacro(SigmaArray, SigmaArrayType);
  itkGetConstMacro(SigmaArray, SigmaArrayType);

  void
  SetSigma(double sigma)
  {
    this->SetSigmaArray(SigmaArrayType::Filled(sigma));
  }
  double
  GetSigma() const
  {
    return m_SigmaArray[0];
  }

protected:
  CudaGaussianImageFilterBase() = default;
  ~CudaGaussianImageFilterBase() override = default;

  cudaseg::GaussianOptions
  GetOptions() const
  {
    cudaseg::GaussianOptions options;
    for (unsigned int axis = 0; axis < ImageDimension; ++axis)
    {
      options.sigma[axis] = m_SigmaArray[axis];
      options.spacing[axis] = std::abs(this->GetInput()->GetSpacing()[axis]);
    }
    return options;
  }

  /** Runs one of the engine's Gaussian functions. Slices that are only a margin are not computed. */
  template <typename TFunction>
  void
  Filter(CudaExecution & execution, const typename Superclass::RegionType & region, const TFunction & function)
  {
    cudaseg::GaussianOptions options = this->GetOptions();
    auto                     computed = region; // NOLINT(performance-unnecessary-copy-initialization): 3D changes it.
    if constexpr (ImageDimension == 3)
    {
      const auto & requested = this->GetOutput()->GetRequestedRegion();
      options.margins = { requested.GetIndex(2) - region.GetIndex(2),
                          region.GetUpperIndex()[2] - requested.GetUpperIndex()[2] };
      computed.SetIndex(2, requested.GetIndex(2));
      computed.SetSize(2, requested.GetSize(2));
    }
    const auto * input = execution.Read(this->GetInput(), region);
    function(
      execution.GetContext(), input, this->WriteOutput(execution, computed), CudaExecution::ShapeOf(region), options);
  }

  SizeType
  GetReach() const override
  {
    const cudaseg::GaussianOptions options = this->GetOptions();
    SizeType                       reach{};
    for (unsigned int axis = 0; axis < ImageDimension; ++axis)
    {
      if (this->GetInput()->GetLargestPossibleRegion().GetSize(axis) > 1)
      {
        reach[axis] = CudaTranslateErrors(
          this->GetNameOfClass(), [&] { return cudaseg::GaussianRadius(options.sigma[axis], options.spacing[axis]); });
      }
    }
    return reach;
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "SigmaArray: " << m_SigmaArray << '\n';
  }

private:
  SigmaArrayType m_SigmaArray{ SigmaArrayType::Filled(1.0) };
};
} // namespace itk

#endif
