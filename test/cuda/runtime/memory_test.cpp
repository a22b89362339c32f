// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/memory.h"

#include "cudaseg/runtime/scratch_file.h"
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

  const fs::path m_Root = fs::temp_directory_path() / ("cudaseg-test-" + std::to_string(getpid()));
};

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

TEST_F(CpuStorage, ScratchHasNoNameAndReadsZerosWhereUnwritten)
{
  const ScratchFile file(m_Root);
  file.Write(5, "abc", 3);
  EXPECT_TRUE(fs::is_empty(m_Root));
  std::string text(6, 'x');
  file.Read(4, text.data(), text.size());
  EXPECT_EQ(text, std::string("\0abc\0\0", 6));
}
} // namespace
} // namespace cudaseg::test
