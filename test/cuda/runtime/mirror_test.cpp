// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/mirror.h"

#include "cudaseg/runtime/counters.h"
#include "support/backends.h"
#include "support/reliefs.h"

#include <thread>

namespace cudaseg::test
{
namespace
{
using CudaMirror = BackendTest<OnCuda>;

TEST_F(CudaMirror, CopiesOnlyWhenASideIsStale)
{
  std::vector<uint8_t>    host{ 1, 2, 3 };
  const Mirror::HostArray array{ host.data(), host.size() };
  Context                 context(On(Backend::Cuda));
  Mirror                  mirror;
  ResetCounters();

  EXPECT_EQ(context.Read(static_cast<const uint8_t *>(mirror.ReadDevice(context, array)) + 2), 3);
  mirror.ReadHost(array);
  EXPECT_EQ(mirror.GetResidency(), Residency::Both);

  context.Fill(mirror.WriteDevice(context, array), 7, 1);
  context.Synchronize();
  mirror.SuspectHostWrite();
  EXPECT_EQ(mirror.GetResidency(), Residency::Device);

  mirror.WriteHost(array);
  EXPECT_EQ(host, (std::vector<uint8_t>{ 7, 2, 3 }));
  EXPECT_EQ(mirror.GetResidency(), Residency::Host);
  EXPECT_EQ(GetCounters().uploads, 1U);
  EXPECT_EQ(GetCounters().downloadedBytes, 3U);
}

TEST_F(CudaMirror, ImageLargerThanTheStagingSurvivesARoundTrip)
{
  const std::vector<uint32_t> original = Noise<uint32_t>({ 7000001 }, ~0U, 1);
  std::vector<uint32_t>       host = original;
  const Mirror::HostArray     array{ host.data(), host.size() * 4 };
  Context                     context(On(Backend::Cuda));
  Mirror                      mirror;
  mirror.WriteDevice(context, array);
  std::fill(host.begin(), host.end(), 0);
  mirror.ReadHost(array);
  EXPECT_TRUE(host == original);
}

TEST_F(CudaMirror, ManyFirstReadersDownloadOnce)
{
  std::vector<uint8_t>    host(100000);
  const Mirror::HostArray array{ host.data(), host.size() };
  Mirror                  mirror;
  {
    Context context(On(Backend::Cuda));
    context.Fill(mirror.OverwriteDevice(context, array), 5, host.size());
  }
  ResetCounters();
  std::vector<std::thread> readers(8);
  for (std::thread & reader : readers)
  {
    reader = std::thread([&] {
      mirror.ReadHost(array);
      EXPECT_EQ(host.back(), 5);
    });
  }
  for (std::thread & reader : readers)
  {
    reader.join();
  }
  EXPECT_EQ(GetCounters().downloads, 1U);
}
} // namespace
} // namespace cudaseg::test
