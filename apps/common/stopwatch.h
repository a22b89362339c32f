// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>

namespace cudaseg::app
{

class Stopwatch
{
public:
  double
  Seconds() const
  {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - m_Start).count();
  }

private:
  std::chrono::steady_clock::time_point m_Start = std::chrono::steady_clock::now();
};

/** Adds its own lifetime to a total. */
class ScopedTimer
{
public:
  explicit ScopedTimer(double & total)
    : m_Total(total)
  {}
  ~ScopedTimer() { m_Total += m_Stopwatch.Seconds(); }
  ScopedTimer(const ScopedTimer &) = delete;
  ScopedTimer &
  operator=(const ScopedTimer &) = delete;

private:
  double &  m_Total;
  Stopwatch m_Stopwatch;
};

} // namespace cudaseg::app
