// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "itkImage.h"
#include "cudaseg/runtime/backend.h"
#include "cudaseg/runtime/pool.h"
#include "timing.h"

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace cudaseg::bench
{
using Volumes = std::vector<std::filesystem::path>;

/** Each file in this folder joins the benchmark by defining one of these at namespace scope. */
struct Section
{
  using Function = void (*)(const Volumes &);

  Section(const char * name, Function function) noexcept { All()[name] = function; }

  static std::map<std::string, Function> &
  All()
  {
    static std::map<std::string, Function> sections;
    return sections;
  }
};

/** A volume's file name without its extensions. */
std::string
NameOf(const std::filesystem::path & path);

/** The time of Update() on a new filter from `make`, with an empty pool: allocation and first touch are included. */
template <typename TMake>
double
UpdateSeconds(const TMake & make)
{
  return Seconds([&] {
    EmptyPool();
    make()->Update();
  });
}

/** A new filter of ours, on the CPU. */
template <typename TFilter, typename TInput>
typename TFilter::Pointer
Ours(const TInput & input, Backend backend = Backend::Cpu)
{
  const auto filter = TFilter::New();
  filter->SetBackend(backend);
  filter->SetInput(input);
  return filter;
}

/** Starts a table of the rows that Compare prints. */
void
PrintComparisonHeader(const std::string & title);

/** Prints our time beside the peer's, and beside a copy of `bytes` into new memory on the same threads. */
void
Compare(const std::string & name, double ours, double peer, size_t bytes, const std::string & remark = "");

/** By how many bytes `function` raises the peak resident memory. */
size_t
PeakBytes(const std::function<void()> & function);
} // namespace cudaseg::bench
