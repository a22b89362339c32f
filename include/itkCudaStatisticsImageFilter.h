// SPDX-License-Identifier: Apache-2.0
#ifndef itkCudaStatisticsImageFilter_h
#define itkCudaStatisticsImageFilter_h

#include "itkCudaResidentImageFilter.h"
#include "itkImageRegionSplitterSlowDimension.h"
#include "itkSimpleDataObjectDecorator.h"
#include "cudaseg/filters/statistics/statistics.h"

#include <cmath>

namespace itk
{
/** \class CudaStatisticsImageFilter
 * \brief The minimum, maximum, mean, sigma, variance, sum and sum of squares of an image, which may stay on the device.
 *
 * The results are the same on every back end, and sums of integers are exact until they are rounded to double. NaN
 * takes no part in the minimum and the maximum, and makes the others NaN.
 *
 * \code
 * auto statistics = itk::CudaStatisticsImageFilter<Floats>::New();
 * statistics->SetInput(floats);
 * statistics->Update();
 * const double mean = statistics->GetMean();
 * \endcode
 *
 * \sa StatisticsImageFilter
 * \ingroup CudaSegmentation
 */
template <typename TInputImage>
class ITK_TEMPLATE_EXPORT CudaStatisticsImageFilter : public CudaResidentProcess<ProcessObject>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CudaStatisticsImageFilter);

  using Self = CudaStatisticsImageFilter;
  using Superclass = CudaResidentProcess<ProcessObject>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  using InputImageType = TInputImage;
  using RegionType = typename TInputImage::RegionType;
  using PixelType = typename TInputImage::PixelType;
  using RealType = double;
  using PixelObjectType = SimpleDataObjectDecorator<PixelType>;
  using RealObjectType = SimpleDataObjectDecorator<RealType>;
  static constexpr unsigned int ImageDimension = TInputImage::ImageDimension;

  itkCudaAssertPixelTypeMacro(PixelType);

  itkNewMacro(Self);
  itkOverrideGetNameOfClassMacro(CudaStatisticsImageFilter);

  using Superclass::SetInput;
  void
  SetInput(const InputImageType * input)
  {
    this->SetNthInput(0, const_cast<InputImageType *>(input));
  }
  const InputImageType *
  GetInput() const
  {
    return static_cast<const InputImageType *>(this->GetPrimaryInput());
  }

  /** Each result is also an output, such as GetMeanOutput(), that another filter can take as a constant. */
  itkGetDecoratedOutputMacro(Minimum, PixelType);
  itkGetDecoratedOutputMacro(Maximum, PixelType);
  itkGetDecoratedOutputMacro(Mean, RealType);
  itkGetDecoratedOutputMacro(Sigma, RealType);
  itkGetDecoratedOutputMacro(Variance, RealType);
  itkGetDecoratedOutputMacro(Sum, RealType);
  itkGetDecoratedOutputMacro(SumOfSquares, RealType);

  /** In how many pieces the input is requested. The default is 1. The last bits of a real image's sums depend on it. */
  itkSetClampMacro(NumberOfStreamDivisions, unsigned int, 1, NumericTraits<unsigned int>::max());
  itkGetConstMacro(NumberOfStreamDivisions, unsigned int);

  /** Measures the whole input, even if nothing has changed, as ITK's filter does. */
  void
  Update() override
  {
    this->UpdateOutputInformation();
    this->PropagateRequestedRegion(this->ProcessObject::GetOutput("Minimum"));
    this->UpdateOutputData(nullptr);
  }
  void
  UpdateLargestPossibleRegion() override
  {
    this->Update();
  }

  using Superclass::MakeOutput;
  DataObject::Pointer
  MakeOutput(const DataObjectIdentifierType & name) override
  {
    if (name == "Minimum" || name == "Maximum")
    {
      return PixelObjectType::New();
    }
    return RealObjectType::New();
  }

protected:
  CudaStatisticsImageFilter()
  {
    this->SetNumberOfRequiredInputs(1);
    Self::SetMinimum(NumericTraits<PixelType>::max());
    Self::SetMaximum(NumericTraits<PixelType>::NonpositiveMin());
    Self::SetMean(NumericTraits<RealType>::max());
    Self::SetSigma(NumericTraits<RealType>::max());
    Self::SetVariance(NumericTraits<RealType>::max());
    Self::SetSum(0);
    Self::SetSumOfSquares(0);
  }
  ~CudaStatisticsImageFilter() override = default;

  itkSetDecoratedOutputMacro(Minimum, PixelType);
  itkSetDecoratedOutputMacro(Maximum, PixelType);
  itkSetDecoratedOutputMacro(Mean, RealType);
  itkSetDecoratedOutputMacro(Sigma, RealType);
  itkSetDecoratedOutputMacro(Variance, RealType);
  itkSetDecoratedOutputMacro(Sum, RealType);
  itkSetDecoratedOutputMacro(SumOfSquares, RealType);

  void
  GenerateInputRequestedRegion() override
  {
    this->RequestPiece(0);
  }

  double
  GetSecondsPerPixel() const override
  {
    return cudaseg::cost::Pointwise;
  }

  cudaseg::Workload
  EstimateWorkload() override
  {
    return CudaEstimateWorkload(*this, this->GetSecondsPerPixel(), CudaJobExtent::WholeImage);
  }

  void
  Execute(CudaExecution & execution) override
  {
    const cudaseg::Statistics statistics = m_NumberOfStreamDivisions > 1
                                             ? this->MeasurePieces(execution.GetContext())
                                             : this->Measure(execution, this->GetInput()->GetLargestPossibleRegion());
    this->SetMinimum(static_cast<PixelType>(statistics.range.minimum));
    this->SetMaximum(static_cast<PixelType>(statistics.range.maximum));
    this->SetMean(statistics.Mean());
    this->SetSigma(std::sqrt(statistics.Variance()));
    this->SetVariance(statistics.Variance());
    this->SetSum(statistics.sum.Value());
    this->SetSumOfSquares(statistics.sumOfSquares.Value());
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "NumberOfStreamDivisions: " << +this->GetNumberOfStreamDivisions() << '\n';
    os << indent << "Minimum: " << +this->GetMinimum() << '\n';
    os << indent << "Maximum: " << +this->GetMaximum() << '\n';
    os << indent << "Mean: " << +this->GetMean() << '\n';
    os << indent << "Sigma: " << +this->GetSigma() << '\n';
    os << indent << "Variance: " << +this->GetVariance() << '\n';
    os << indent << "Sum: " << +this->GetSum() << '\n';
    os << indent << "SumOfSquares: " << +this->GetSumOfSquares() << '\n';
  }

private:
  unsigned int
  CountPieces() const
  {
    const RegionType & whole = this->GetInput()->GetLargestPossibleRegion();
    return whole.GetNumberOfPixels() > 0 ? m_Splitter->GetNumberOfSplits(whole, m_NumberOfStreamDivisions) : 1;
  }

  RegionType
  RequestPiece(unsigned int piece)
  {
    RegionType region = this->GetInput()->GetLargestPossibleRegion();
    if (const unsigned int pieces = this->CountPieces(); pieces > 1)
    {
      m_Splitter->GetSplit(piece, pieces, region);
    }
    const_cast<InputImageType *>(this->GetInput())->SetRequestedRegion(region);
    return region;
  }

  cudaseg::Statistics
  Measure(CudaExecution & execution, const RegionType & region) const
  {
    const auto * input = execution.Read(this->GetInput(), region);
    execution.GetContext().BeginPhase(1);
    return cudaseg::Measure(execution.GetContext(), input, CudaExecution::ShapeOf(region).Count());
  }

  cudaseg::Statistics
  MeasurePieces(cudaseg::Context & context)
  {
    const auto progress = [&context](double fraction) {
      context.Tick(fraction);
      return true;
    };
    cudaseg::Statistics total;
    for (unsigned int piece = 0, pieces = this->CountPieces(); piece < pieces; ++piece)
    {
      context.BeginPhase((piece + 1.0) / pieces);
      const RegionType region = this->RequestPiece(piece);
      this->GetPrimaryInput()->PropagateRequestedRegion();
      CudaResidentData::Pull(this->GetPrimaryInput());
      // An execution keeps what it has read until it ends, so each piece has its own.
      CudaExecution execution({ context.GetBackend(), context.Threads(), this->GetDevice(), progress, nullptr });
      total += this->Measure(execution, region);
    }
    return total;
  }

  unsigned int                          m_NumberOfStreamDivisions{ 1 };
  ImageRegionSplitterBase::ConstPointer m_Splitter{ ImageRegionSplitterSlowDimension::New() };
};
} // namespace itk

#endif
