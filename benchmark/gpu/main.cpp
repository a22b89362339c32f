// SPDX-License-Identifier: Apache-2.0
// cudaseg-gpu-check [SIDE [--untimed]]: every filter on the GPU against the CPU, on volumes of about SIDE cubed.
#include "gpu/check.h"

#include <cstdlib>
#include <exception>

int
main(int argc, char ** argv)
try
{
  using namespace cudaseg;
  const int64_t side = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 400;
  if (side < 16 || side > 2000 || argc > 3 || (argc == 3 && std::strcmp(argv[2], "--untimed") != 0))
  {
    std::fputs("usage: cudaseg-gpu-check [SIDE [--untimed]], with SIDE from 16 to 2000\n", stderr);
    return 2;
  }
  const CudaStatus & status = GetCudaStatus();
  if (status.devices.empty())
  {
    std::fprintf(stderr, "no GPU to check: %s\n", status.unavailableReason.c_str());
    return 1;
  }
  const DeviceInfo & device = status.devices.front();
  std::printf("%s, compute capability %d.%d%s\n",
              device.name.c_str(),
              device.major,
              device.minor,
              status.emulated ? ": emulated, so the times mean nothing" : "");

  bench::GpuCheck check(side, argc < 3);
  for (const auto cases : bench::GpuCases::All())
  {
    cases(check);
    EmptyPool();
  }
  std::printf("%d results differ from the CPU's\n", check.Failures());
  return check.Failures() == 0 ? 0 : 1;
}
catch (const std::exception & error)
{
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
