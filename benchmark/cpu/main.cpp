// SPDX-License-Identifier: Apache-2.0
// cudaseg-bench [SECTION...] VOLUME...: our filters beside ITK's, as Markdown tables.
#include "cpu/bench.h"
#include "cudaseg/runtime/instruction_set.h"
#include "cudaseg/runtime/parallel.h"
#include "itkMultiThreaderBase.h"

#include <malloc.h>

#include <cstdio>
#include <fstream>

namespace cudaseg::bench
{
namespace
{
int
Threads()
{
  return static_cast<int>(itk::MultiThreaderBase::GetGlobalDefaultNumberOfThreads());
}

size_t
StatusBytes(const std::string & key)
{
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);)
  {
    if (line.rfind(key, 0) == 0)
    {
      return std::stoul(line.substr(key.size())) * 1024;
    }
  }
  return 0;
}
} // namespace

std::string
NameOf(const std::filesystem::path & path)
{
  return path.stem().stem().string();
}

void
PrintComparisonHeader(const std::string & title)
{
  std::printf("\n| %s | Ours, ms | ITK, ms | ITK / ours | Copy, ms | Remark |\n| --- | --: | --: | --: | --: | --- |\n",
              title.c_str());
}

void
Compare(const std::string & name, double ours, double peer, size_t bytes, const std::string & remark)
{
  const Context           context({ Backend::Cpu, Threads(), -1, {}, nullptr });
  const std::vector<char> source(bytes, 1);
  const double            copy = Seconds([&] {
    EmptyPool();
    ParallelCopy(context, Block(HostPlace, bytes).Data(), source.data(), bytes);
  });
  std::printf("| %s | %.1f | %.1f | %.1f | %.1f | %s |\n",
              name.c_str(),
              ours * 1e3,
              peer * 1e3,
              peer / ours,
              copy * 1e3,
              remark.c_str());
}

size_t
PeakBytes(const std::function<void()> & function)
{
  EmptyPool();
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
  const size_t before = StatusBytes("VmRSS:");
  function();
  return StatusBytes("VmHWM:") - before;
}
} // namespace cudaseg::bench

int
main(int argc, char ** argv)
try
{
  using namespace cudaseg::bench;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::map<std::string, Section::Function> chosen;
  Volumes                                  volumes;
  for (const std::string & argument : std::vector<std::string>(argv + 1, argv + argc))
  {
    if (Section::All().count(argument) != 0)
    {
      chosen[argument] = Section::All()[argument];
    }
    else if (std::filesystem::is_regular_file(argument))
    {
      volumes.emplace_back(argument);
    }
    else
    {
      std::fprintf(stderr, "'%s' is neither a volume nor one of the sections:", argument.c_str());
      for (const auto & section : Section::All())
      {
        std::fprintf(stderr, " %s", section.first.c_str());
      }
      std::fputs("\n", stderr);
      return 2;
    }
  }
  std::printf("%d threads, %s\n", Threads(), cudaseg::CurrentInstructionSet().c_str());
  for (const auto & section : chosen.empty() ? Section::All() : chosen)
  {
    section.second(volumes);
  }
  return 0;
}
catch (const std::exception & error)
{
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
