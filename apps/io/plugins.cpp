// SPDX-License-Identifier: Apache-2.0
#include "io/plugins.h"

#include "common/error.h"

#include <dlfcn.h>

namespace cudaseg::app
{
namespace
{

/** The path of a plugin's file, relative to wherever the command now is. */
fs::path
FindPlugin(const std::string & file)
{
  std::error_code error;
  const fs::path  programs = fs::canonical("/proc/self/exe", error).parent_path();
  const fs::path  installed = (programs / CUDASEG_INSTALLED_PLUGINS / file).lexically_normal();
  const fs::path  built = (programs / CUDASEG_BUILT_PLUGINS / file).lexically_normal();
  if (error) // Then the path would be relative to the working folder, from which no code may be loaded.
  {
    throw InputError("cannot find the plugin '" + file + "' without /proc/self/exe: " + error.message());
  }
  return fs::exists(built, error) ? built : installed;
}

} // namespace

const void *
LoadPlugin(const std::string & name, const std::string & purpose)
{
  const std::string symbol = "cudaseg_" + name + "_plugin";
  if (const void * const linked = dlsym(RTLD_DEFAULT, symbol.c_str()))
  {
    return linked;
  }
  void * const       handle = dlopen(FindPlugin(name + ".so").c_str(), RTLD_LAZY | RTLD_LOCAL);
  const void * const table = handle != nullptr ? dlsym(handle, symbol.c_str()) : nullptr;
  if (table == nullptr)
  {
    throw InputError(purpose + " need a library that cannot be loaded (" + dlerror() +
                     "); install it, or install cudaseg again");
  }
  return table;
}

} // namespace cudaseg::app
