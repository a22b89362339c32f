// SPDX-License-Identifier: Apache-2.0
#include "io/formats.h"

#include "itk_module_list.h"

#include <dlfcn.h>

#include <string>
#include <vector>

namespace cudaseg::app
{
namespace
{

struct Module
{
  std::string_view name;
  const char *     library;
  void (*registerFactory)(); /**< Null unless the library is linked. */
};

} // namespace

bool
LoadItkModule(std::string_view name)
{
  for (Module module : std::vector<Module>{ CUDASEG_ITK_MODULES })
  {
    if (module.name != name)
    {
      continue;
    }
    if (void * const handle = module.library != nullptr ? dlopen(module.library, RTLD_LAZY) : nullptr)
    {
      // Every IO module exports this function of namespace itk, for ITK's own registration to call.
      const std::string function = std::string(name) + "ImageIOFactoryRegister__Private";
      const std::string symbol = "_ZN3itk" + std::to_string(function.size()) + function + "Ev";
      module.registerFactory = reinterpret_cast<void (*)()>(dlsym(handle, symbol.c_str()));
    }
    if (module.registerFactory != nullptr)
    {
      module.registerFactory();
      return true;
    }
  }
  return false;
}

} // namespace cudaseg::app
