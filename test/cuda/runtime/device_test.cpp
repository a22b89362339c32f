// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/mirror.h"
#include "support/backends.h"

#include <emulator.h>

namespace cudaseg::test
{
namespace
{
/** The engine counts devices once, so the second must be there before any test. */
const bool g_TwoDevices = setenv("CUDASEG_EMULATOR_DEVICES", "2", 1) == 0;

class EmulatedDevices : public testing::Test
{
protected:
  void
  SetUp() override
  {
    ASSERT_TRUE(g_TwoDevices);
    emulator::Reset();
    EmptyPool();
  }

  void
  TearDown() override
  {
    emulator::Reset();
  }
};

TEST_F(EmulatedDevices, CallersDeviceIsKeptEvenInItsCallback)
{
  ContextOptions options = On(Backend::Cuda);
  options.device = 1;
  options.progress = [](double) { return device::Current() == 0; };
  {
    Context context(options);
    context.BeginPhase(1);
    EXPECT_EQ(device::OwnerOf(Buffer<int>(context, 10).Data()), 1);
  }
  EXPECT_EQ(device::Current(), 0);
  EmptyPool();
  EXPECT_EQ(device::Current(), 0);

  const device::Scope callers(1);
  EXPECT_EQ(Context(On(Backend::Cuda)).GetPlace(), 1);
}

TEST_F(EmulatedDevices, MissingDeviceIsNamed)
{
  ContextOptions options = On(Backend::Cuda);
  options.device = 5;
  EXPECT_TRUE(Fails(ErrorKind::Backend, "no device 5", [&] { const Context context(options); }));
}

TEST_F(EmulatedDevices, ImageMovesBetweenDevices)
{
  std::vector<uint8_t> host(10);
  Mirror               mirror;
  ContextOptions       options = On(Backend::Cuda);
  {
    Context first(options);
    first.Fill(mirror.OverwriteDevice(first, { host.data(), 10 }), 3, 10);
  }
  options.device = 1;
  Context      second(options);
  const auto * pixels = static_cast<const uint8_t *>(mirror.ReadDevice(second, { host.data(), 10 }));
  EXPECT_EQ(device::OwnerOf(pixels), 1);
  EXPECT_EQ(second.Read(pixels + 9), 3);
}

TEST_F(EmulatedDevices, CacheIsGivenUpBeforeMemoryRunsOut)
{
  emulator::SetMemorySize(1 << 20);
  Context context(On(Backend::Cuda));
  EXPECT_NE(Buffer<char>(context, 600000).Data(), nullptr);
  const Buffer<char> larger(context, 900000);
  EXPECT_TRUE(
    Fails(ErrorKind::OutOfDeviceMemory, "500000 bytes are needed", [&] { const Buffer<char> more(context, 500000); }));
}
} // namespace
} // namespace cudaseg::test
