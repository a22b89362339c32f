// SPDX-License-Identifier: Apache-2.0
// Splits touching objects at their necks. The image is uploaded once, and only the labels come back.
#include "itkCudaBinaryThresholdImageFilter.h"
#include "itkCudaSignedMaurerDistanceMapImageFilter.h"
#include "itkCudaSmoothingGaussianImageFilter.h"
#include "itkCudaStreamedWatershedImageFilter.h"
#include "itkIndexRange.h"
#include "print_transfers.h"

namespace
{
using Bytes = itk::Image<uint8_t, 2>;
using Floats = itk::Image<float, 2>;

const Bytes::IndexType Centres[] = { { { 30, 25 } }, { { 62, 30 } }, { { 90, 46 } } };

/** Three bright discs in a chain, each overlapping the next. */
Bytes::Pointer
DrawDiscs()
{
  const auto image = Bytes::New();
  image->SetRegions(Bytes::SizeType{ { 120, 72 } });
  image->Allocate();
  image->FillBuffer(30);
  for (const auto & index : itk::ImageRegionIndexRange<2>(image->GetBufferedRegion()))
  {
    for (const auto & centre : Centres)
    {
      const auto offset = index - centre;
      if (offset[0] * offset[0] + offset[1] * offset[1] <= 400)
      {
        image->SetPixel(index, 200);
      }
    }
  }
  return image;
}
} // namespace

int
main()
try
{
  const auto objects = itk::CudaBinaryThresholdImageFilter<Bytes, Bytes>::New();
  objects->SetInput(DrawDiscs());
  objects->SetLowerThreshold(100);

  // Negative inside, so each object's centre is a minimum.
  const auto distance = itk::CudaSignedMaurerDistanceMapImageFilter<Bytes, Floats>::New();
  distance->SetInput(objects->GetOutput());

  // A ragged outline would otherwise give one object several minima.
  const auto relief = itk::CudaSmoothingGaussianImageFilter<Floats>::New();
  relief->SetInput(distance->GetOutput());
  relief->SetSigma(2);

  const auto watershed = itk::CudaStreamedWatershedImageFilter<Floats>::New();
  watershed->SetInput(relief->GetOutput());
  watershed->SetMaskImage(objects->GetOutput());
  watershed->FullyConnectedOn();
  watershed->Update();

  std::cout << watershed->GetNumberOfLabels() << " objects, with the labels ";
  for (const auto & centre : Centres)
  {
    std::cout << watershed->GetOutput()->GetPixel(centre) << ' ';
  }
  std::cout << "at their centres\n";
  PrintTransfers(*watershed);
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
