// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/backend.h"

#include "cudaseg/runtime/error.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <ostream>

namespace cudaseg
{
namespace
{
constexpr int    NotChosen = -1;
std::atomic<int> g_DefaultBackend{ NotChosen };

Backend
Parse(std::string_view name, const char * origin)
{
  std::string lower(name);
  std::transform(lower.begin(), lower.end(), lower.begin(), [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  });
  for (const Backend backend : { Backend::Auto, Backend::Cpu, Backend::Cuda })
  {
    if (lower == ToString(backend))
    {
      return backend;
    }
  }
  throw Error(ErrorKind::InvalidInput,
              "unknown back end '" + std::string(name) + "'" + origin + "; use auto, cpu or cuda");
}
} // namespace

Backend
ParseBackend(std::string_view name)
{
  return Parse(name, "");
}

const char *
ToString(Backend backend)
{
  switch (backend)
  {
    case Backend::Cpu:
      return "cpu";
    case Backend::Cuda:
      return "cuda";
    default:
      return "auto";
  }
}

std::ostream &
operator<<(std::ostream & stream, Backend backend)
{
  return stream << ToString(backend);
}

Backend
GetDefaultBackend()
{
  if (const int chosen = g_DefaultBackend; chosen != NotChosen)
  {
    return static_cast<Backend>(chosen);
  }
  const char * name = std::getenv("CUDASEG_BACKEND");
  return name != nullptr && *name != '\0' ? Parse(name, " in CUDASEG_BACKEND") : Backend::Auto;
}

void
SetDefaultBackend(Backend backend)
{
  g_DefaultBackend = static_cast<int>(backend);
}
} // namespace cudaseg
