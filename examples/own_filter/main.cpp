// SPDX-License-Identifier: Apache-2.0
// A filter of your own. The base class chooses the back end, moves the pixels, and pads and crops streamed regions.
#include "../print_transfers.h"
#include "itkCudaResidentImageFilter.h"
#include "local_range.h"

using Floats = itk::Image<float, 2>;

class LocalRangeFilter : public itk::CudaResidentImageFilter<Floats, Floats>
{
public:
  using Self = LocalRangeFilter;
  using Pointer = itk::SmartPointer<Self>;
  itkNewMacro(Self);

protected:
  SizeType
  GetReach() const override
  {
    return { { 1, 0 } };
  }

  void
  GenerateRegion(itk::CudaExecution & execution, const RegionType & region) override
  {
    const cudaseg::Shape shape = itk::CudaExecution::ShapeOf(region);
    const float *        input = execution.Read(this->GetInput(), region);
    LocalRange(execution.GetContext(), input, this->WriteOutput(execution, region), shape.nx, shape.Count());
  }
};

int
main()
try
{
  const auto image = Floats::New();
  image->SetRegions(Floats::SizeType{ { 8, 1 } });
  image->Allocate(true);
  image->SetPixel({ { 3, 0 } }, 7);

  const auto filter = LocalRangeFilter::New();
  filter->SetInput(image);
  filter->Update();
  for (itk::IndexValueType x = 0; x < 8; ++x)
  {
    std::cout << filter->GetOutput()->GetPixel({ { x, 0 } }) << ' ';
  }
  std::cout << '\n';
  PrintTransfers(*filter);
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
