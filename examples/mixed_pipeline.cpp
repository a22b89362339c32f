// SPDX-License-Identifier: Apache-2.0
// Stock ITK filters and CUDA filters in one pipeline, all on plain itk::Image. Pixels move only where the two meet.
#include "itkCudaMeanImageFilter.h"
#include "itkCudaMedianImageFilter.h"
#include "itkCudaRescaleIntensityImageFilter.h"
#include "itkCudaSubtractImageFilter.h"
#include "itkGaussianImageSource.h"
#include "itkShrinkImageFilter.h"
#include "print_transfers.h"

#include <algorithm>

int
main()
try
{
  using Floats = itk::Image<float, 2>;
  using Bytes = itk::Image<uint8_t, 2>;

  const auto source = itk::GaussianImageSource<Floats>::New(); // Stock, like a file reader.

  const auto median = itk::CudaMedianImageFilter<Floats>::New();
  median->SetInput(source->GetOutput()); // The first upload.

  const auto background = itk::CudaMeanImageFilter<Floats>::New();
  background->SetInput(median->GetOutput());
  background->SetRadius(8);

  const auto detail = itk::CudaSubtractImageFilter<Floats>::New();
  detail->SetInput1(median->GetOutput());
  detail->SetInput2(background->GetOutput());

  const auto shrink = itk::ShrinkImageFilter<Floats, Floats>::New(); // Stock.
  shrink->SetInput(detail->GetOutput());                             // The first download.
  shrink->SetShrinkFactors(2);

  const auto rescale = itk::CudaRescaleIntensityImageFilter<Floats, Bytes>::New();
  rescale->SetInput(shrink->GetOutput()); // The second upload.
  rescale->Update();                      // The second download.

  const Bytes *   result = rescale->GetOutput();
  const uint8_t * pixels = result->GetBufferPointer();
  const auto [lowest, highest] = std::minmax_element(pixels, pixels + result->GetBufferedRegion().GetNumberOfPixels());
  std::cout << "From " << +*lowest << " to " << +*highest << " in " << result->GetBufferedRegion().GetSize()
            << " pixels\n";
  PrintTransfers(*rescale);
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
