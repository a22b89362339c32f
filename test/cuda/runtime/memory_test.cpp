// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/memory.h"

#include "cudaseg/runtime/scratch_file.h"
#include "runtime/platform/platform.h"
#include "support/backends.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace cudaseg::test
{
namespace
{
namespace fs = std::filesystem;

class CpuStorage : public testing::Test
{
protected:
  CpuStorage() { fs::create_directories(m_Root); }
  ~CpuStorage() override { fs::remove_all(m_Root); }

  void
  Write(const std::string & name, const std::string & text) const
  {
    fs::create_directories((m_Root / name).parent_path());
    std::ofstream(m_Root / name) << text;
  }

  /** Its name has letters that no single code page of Windows has. */
  const fs::path m_Root =
    fs::temp_directory_path() / fs::u8path("cudaseg-test-\u00e9\u7ec6-" + std::to_string(getpid()));
};

TEST_F(CpuStorage, AvailableMemoryIsMoreThanTestsNeedAndLessThanAnyMachineHas)
{
  EXPECT_GT(AvailableHostMemory(), uint64_t{ 64 } << 20);
  EXPECT_LT(AvailableHostMemory(), uint64_t{ 1 } << 48);
}

#ifdef __linux__
TEST_F(CpuStorage, AvailableMemoryIsTheLeastOfTheSystemAndItsControlGroups)
{
  Write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  EXPECT_EQ(AvailableHostMemory(m_Root), 8000U * 1024);

  Write("proc/self/cgroup", "0::/outer/inner\n");
  Write("sys/fs/cgroup/outer/inner/memory.max", "max\n");
  Write("sys/fs/cgroup/outer/memory.max", "5000000\n");
  Write("sys/fs/cgroup/outer/memory.current", "1000000\n");
  EXPECT_EQ(AvailableHostMemory(m_Root), 4000000U);

  Write("proc/self/cgroup", "4:memory:/job\n");
  Write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "3000000\n");
  Write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "500000\n");
  EXPECT_EQ(AvailableHostMemory(m_Root), 2500000U);
}
#endif

TEST_F(CpuStorage, ScratchHasNoNameAndReadsZerosWhereUnwritten)
{
  const ScratchFile file(m_Root.u8string());
  file.Write(5, "abc", 3);
#ifndef _WIN32 // There it has a name until it is closed.
  EXPECT_TRUE(fs::is_empty(m_Root));
#endif
  std::string text(6, 'x');
  file.Read(4, text.data(), text.size());
  EXPECT_EQ(text, std::string("\0abc\0\0", 6));
}

TEST_F(CpuStorage, ScratchReachesBeyondFourGibibytesAndLeavesNothing)
{
  constexpr uint64_t Far = (uint64_t{ 1 } << 32) + 5;
  {
    const ScratchFile file(m_Root.u8string());
    file.Write(5, "near", 4);
    file.Write(Far, "far", 3);
    std::string text(4, 'x');
    file.Read(5, text.data(), text.size());
    EXPECT_EQ(text, "near");
    file.Read(Far - 1, text.data(), text.size());
    EXPECT_EQ(text, std::string("\0far", 4));
  }
  EXPECT_TRUE(fs::is_empty(m_Root));
}

TEST_F(CpuStorage, AFileForAppendingIsLockedUntilItIsClosedAndKeepsEveryByte)
{
  const fs::path path = m_Root / "kept";
  const auto     open = [&] {
    return std::unique_ptr<std::FILE, int (*)(std::FILE *)>(platform::OpenForAppending(path.u8string()), std::fclose);
  };
  auto       first = open();
  const auto second = open();
  ASSERT_TRUE(first && second);
  EXPECT_TRUE(platform::TryToLock(first.get()));
  EXPECT_FALSE(platform::TryToLock(second.get()));
  std::fputs("a\n\x1a\n", first.get());
  first.reset();
  EXPECT_TRUE(platform::TryToLock(second.get()));
  EXPECT_EQ(fs::file_size(path), 4U);
  EXPECT_TRUE(platform::Truncate(second.get(), 3) && platform::SeekToEnd(second.get()));
  EXPECT_EQ(platform::PositionIn(second.get()), 3);
}
} // namespace
} // namespace cudaseg::test
