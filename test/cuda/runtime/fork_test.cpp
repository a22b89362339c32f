// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/mirror.h"
#include "cudaseg/watershed/watershed.h"
#include "support/backends.h"
#include "support/reliefs.h"

#include <sys/wait.h>
#include <unistd.h>

#ifdef __SANITIZE_THREAD__
/** By default, ThreadSanitizer ends a child that starts threads. */
extern "C" const char *
__tsan_default_options()
{
  return "die_after_fork=0";
}
#endif

namespace cudaseg::test
{
namespace
{
std::vector<uint32_t>
Segment(Backend backend)
{
  const Shape            shape{ 64, 64, 40 };
  Context                context(On(backend, 4));
  const Buffer<uint8_t>  relief(context, Noise<uint8_t>(shape, 9, 1));
  const Buffer<uint32_t> labels(context, shape.Count());
  Watershed(context, relief.Data(), nullptr, labels.Data(), shape);
  return ToVector(context, labels);
}

/** The wait status of a child that runs `check`. One that hangs is killed. */
template <typename TCheck>
int
InChild(const TCheck & check)
{
  const pid_t child = fork();
  if (child == 0)
  {
    alarm(120);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

CUDASEG_BACKEND_SUITE(Fork);

TYPED_TEST(Fork, ChildAndParentBothRunAgain)
{
  const std::vector<uint32_t> expected = Segment(Backend::Cpu);
  EXPECT_EQ(Segment(TypeParam::value), expected);
  const Backend inChild = TypeParam::value == Backend::Cpu ? Backend::Cpu : Backend::Auto;
  EXPECT_EQ(
    InChild([&] { return Segment(inChild) == expected && InChild([&] { return Segment(inChild) == expected; }) == 0; }),
    0);
  EXPECT_EQ(Segment(TypeParam::value), expected);
}

using CudaFork = BackendTest<OnCuda>;

TEST_F(CudaFork, ChildIsToldThatTheGpuIsLost)
{
  std::vector<char> host(100);
  Mirror            mirror;
  {
    Context context(On(Backend::Cuda));
    mirror.WriteDevice(context, { host.data(), host.size() });
  }
  EXPECT_EQ(InChild([&] {
              const Context context(On(Backend::Auto));
              const bool    told =
                !context.OnDevice() && context.Note().find("forked") != std::string::npos &&
                Fails(ErrorKind::Backend, "forked", [] { Segment(Backend::Cuda); }) &&
                Fails(ErrorKind::Backend, "forked", [&] { mirror.ReadHost({ host.data(), host.size() }); });
              mirror.Release();
              EmptyPool();
              return told;
            }),
            0);
}
} // namespace
} // namespace cudaseg::test
