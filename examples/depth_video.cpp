// SPDX-License-Identifier: Apache-2.0

// Segments a sequence of depth frames into planes that keep their labels, and prints the latency:
//
//   example_depth_video [FRAMES [WIDTH]]
#include "itkCudaRayTracedSegmentationImageFilter.h"
#include "print_transfers.h"

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <random>

using Depth = itk::CudaResidentImage<uint16_t, 2>;

/** Stands in for a camera: a board slides in front of a wall, above a floor. In millimetres, with noise. */
void
Capture(Depth & depth, const cudaseg::Camera & camera, double time)
{
  static std::minstd_rand          random;
  std::normal_distribution<double> noise(0, 0.0015);
  const Depth::SizeType            size = depth.GetBufferedRegion().GetSize();
  uint16_t *                       pixel = depth.GetBufferPointer();
  for (size_t row = 0; row < size[1]; ++row)
  {
    for (size_t column = 0; column < size[0]; ++column)
    {
      const double x = (static_cast<double>(column) - camera.cx) / camera.fx;
      const double y = (static_cast<double>(row) - camera.cy) / camera.fy;
      const bool   isBoard = std::abs(x - 0.4 * (time - 0.5)) < 0.2 && std::abs(y + 0.1) < 0.2;
      *pixel++ =
        static_cast<uint16_t>(camera.unitsPerMetre / ((isBoard ? 1 / 1.5 : std::max(y, 0.25)) + noise(random)));
    }
  }
  depth.Modified();
}

int
main(int argc, char ** argv)
try
{
  const int             frames = std::max(argc > 1 ? std::stoi(argv[1]) : 100, 2);
  const unsigned        width = std::max(argc > 2 ? std::stoi(argv[2]) : 640, 4);
  const cudaseg::Camera camera{ 0.82 * width, 0.82 * width, 0.5 * width, 0.375 * width, 1000 };
  const auto            depth = Depth::New();
  depth->SetRegions(Depth::SizeType{ width, width * 3 / 4 });
  depth->Allocate();

  // One filter serves every frame, and keeps its memory and its labels between them.
  const auto filter = itk::CudaRayTracedSegmentationImageFilter<itk::Image<uint16_t, 2>>::New();
  filter->SetInput(depth);
  filter->SetCamera(camera); // SetCameraMatrix takes the 3 x 3 matrix of a calibration instead.
  filter->TrackRegionsOn();
  filter->KeepOutputOnDeviceOn(); // The next kernel would take GetResidentOutput()->GetConstDevicePointer().

  std::vector<double> latencies;
  for (int frame = 0; frame < frames; ++frame)
  {
    // A frame that is on the GPU already comes in by depth->ImportDevicePointer(pixels), with no copy.
    Capture(*depth, camera, frame / (frames - 1.0));
    const auto start = std::chrono::steady_clock::now();
    filter->Update();
    latencies.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }

  std::sort(latencies.begin() + 1, latencies.end());
  std::cout << filter->GetNumberOfLabels() << " planes. First frame " << latencies.front() << " ms; after it, median "
            << latencies[frames / 2] << " ms and worst " << latencies.back() << " ms\n";
  PrintTransfers(*filter);

  // Measuring brings a frame to the host, so this example asks for it only in one further frame.
  Capture(*depth, camera, 1);
  filter->MeasureRegionsOn();
  filter->Update();
  const cudaseg::RegionTable & regions = filter->GetRegions();
  const std::vector<double>    ages = filter->GetTable().Values("age");
  for (uint64_t row = 0; row < regions.Count(); ++row)
  {
    const uint64_t label = regions.LabelIn(row);
    if (const std::optional<cudaseg::FittedPlane> plane = regions.Plane(label))
    {
      const auto [x, y, z] = regions.Extent(label).centroid;
      std::cout << std::setprecision(2) << std::fixed << "Plane " << label << " was first seen "
                << static_cast<uint64_t>(ages[row]) << " frames ago. It is " << plane->length << " m by "
                << plane->width << " m, around (" << x << ", " << y << ", " << z << ")\n";
    }
  }
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
