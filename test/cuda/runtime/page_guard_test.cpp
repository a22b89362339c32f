// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/page_guard.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

namespace cudaseg::test
{
namespace
{
/** Memory that holds 1 in each byte, and 2 once it has been fetched. */
class CpuPageGuard : public testing::Test
{
protected:
  static constexpr size_t Bytes = 300'001;

  CpuPageGuard()
  {
    std::memset(m_Pages.get(), 1, Bytes);
    m_Guard.Protect(m_Pages.get(), Bytes);
  }

  void
  Fetch()
  {
    const std::lock_guard lock(m_Mutex);
    if (m_Guard.IsActive())
    {
      ++m_Fetches;
      m_Guard.Replace([](void * fresh) { std::memset(fresh, 2, Bytes); });
    }
  }

  size_t
  Count(char value) const
  {
    const volatile char * const bytes = static_cast<char *>(m_Pages.get());
    return std::count(bytes, bytes + Bytes, value);
  }

  std::unique_ptr<void, decltype(&FreeWholePages)> m_Pages{ AllocateWholePages(Bytes), FreeWholePages };
  std::mutex                                       m_Mutex;
  std::atomic<int>                                 m_Fetches{ 0 };
  PageGuard                                        m_Guard{ [this] { Fetch(); } };
};

TEST_F(CpuPageGuard, ThreadsThatReadWaitForOneFetchAndSeeAllOfIt)
{
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer reports any handler of signals that starts a thread";
#endif
  ASSERT_TRUE(m_Guard.IsActive());
  std::vector<std::thread> readers(4);
  for (std::thread & reader : readers)
  {
    reader = std::thread([this] { EXPECT_EQ(Count(2), Bytes); });
  }
  for (std::thread & reader : readers)
  {
    reader.join();
  }
  EXPECT_EQ(m_Fetches, 1);
  EXPECT_FALSE(m_Guard.IsActive());

  m_Guard.Protect(m_Pages.get(), Bytes);
  static_cast<volatile char *>(m_Pages.get())[Bytes - 1] = 3;
  EXPECT_EQ(m_Fetches, 2);
  EXPECT_EQ(Count(3), 1U);
}

TEST_F(CpuPageGuard, AFailedReplacementChangesNothing)
{
  const auto fail = [](void * fresh) {
    std::memset(fresh, 2, Bytes);
    throw std::runtime_error("lost");
  };
  EXPECT_THROW(m_Guard.Replace(fail), std::runtime_error);
  EXPECT_TRUE(m_Guard.IsActive());
  m_Guard.Lift();
  EXPECT_EQ(Count(1), Bytes);
  EXPECT_EQ(m_Fetches, 0);
}
} // namespace
} // namespace cudaseg::test
