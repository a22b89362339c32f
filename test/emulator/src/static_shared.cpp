// SPDX-License-Identifier: Apache-2.0

#include "static_shared.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <fstream>
#include <map>
#include <string>
#include <string_view>

namespace cudaseg::emulator::detail
{
namespace
{

// A function's static variable is mangled as _ZZ<function>E<length><name>[B<length><tag>]. The `__shared__` macro
// supplies this name and this tag.
constexpr std::string_view SiteName = "17cudasegSharedSite";
constexpr std::string_view VariableTag = "B14cudaseg_shared";

struct Symbol
{
  std::string    m_Name;
  std::uintptr_t m_Address;
  std::size_t    m_Bytes;
  unsigned       m_Unit; ///< Tells apart the equal names that anonymous namespaces give in different source files.
};

template <typename T>
std::vector<T>
Read(std::ifstream & file, std::size_t offset, std::size_t count)
{
  std::vector<T> items(count);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char *>(items.data()), static_cast<std::streamsize>(count * sizeof(T)));
  return items;
}

std::vector<Symbol>
ReadSharedSymbols(const link_map & binary)
{
  std::ifstream    file(binary.l_name[0] != '\0' ? binary.l_name : "/proc/self/exe", std::ios::binary);
  const Elf64_Ehdr header = Read<Elf64_Ehdr>(file, 0, 1).front();
  const auto       sections = Read<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);

  std::vector<Symbol> symbols;
  for (const Elf64_Shdr & section : sections)
  {
    if (section.sh_type != SHT_SYMTAB)
    {
      continue;
    }
    const Elf64_Shdr & nameSection = sections.at(section.sh_link);
    const auto         names = Read<char>(file, nameSection.sh_offset, nameSection.sh_size);
    unsigned           unit = 0;
    for (const Elf64_Sym & symbol : Read<Elf64_Sym>(file, section.sh_offset, section.sh_size / sizeof(Elf64_Sym)))
    {
      unit += ELF64_ST_TYPE(symbol.st_info) == STT_FILE ? 1 : 0;
      if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT)
      {
        continue;
      }
      const std::string_view name = &names.at(symbol.st_name);
      if (name.rfind("_ZZ", 0) == 0 &&
          (name.find(SiteName) != std::string_view::npos || name.find(VariableTag) != std::string_view::npos))
      {
        symbols.push_back({ std::string(name),
                            binary.l_addr + symbol.st_value,
                            symbol.st_size,
                            ELF64_ST_BIND(symbol.st_info) == STB_LOCAL ? unit : 0 });
      }
    }
  }
  return symbols;
}

struct Binary
{
  std::vector<Symbol>                                      m_Symbols;
  std::map<std::pair<unsigned, std::string>, StaticShared> m_Functions;

  const StaticShared &
  VariablesBeside(const Symbol & site)
  {
    const std::string function = site.m_Name.substr(0, site.m_Name.rfind(SiteName));
    const auto [entry, isNew] = m_Functions.try_emplace({ site.m_Unit, function });
    if (isNew)
    {
      for (const Symbol & symbol : m_Symbols)
      {
        if (symbol.m_Unit == site.m_Unit && symbol.m_Name.rfind(function, 0) == 0 &&
            symbol.m_Name.find(VariableTag, function.size()) != std::string::npos)
        {
          // NOLINTNEXTLINE(performance-no-int-to-ptr): a symbol table holds addresses as integers.
          entry->second.m_Variables.push_back({ reinterpret_cast<std::byte *>(symbol.m_Address), symbol.m_Bytes });
        }
      }
    }
    return entry->second;
  }
};

} // namespace

const StaticShared *
FindStaticShared(const SharedSite & site)
{
  // Never destroyed: the destructor of a static object may still run queued kernels.
  static auto & binaries = *new std::map<const link_map *, Binary>;

  Dl_info info;
  void *  handle = nullptr;
  if (dladdr1(&site, &info, &handle, RTLD_DL_LINKMAP) == 0)
  {
    return nullptr;
  }
  const auto [entry, isNew] = binaries.try_emplace(static_cast<const link_map *>(handle));
  Binary & binary = entry->second;
  if (isNew)
  {
    binary.m_Symbols = ReadSharedSymbols(*entry->first);
  }
  for (const Symbol & symbol : binary.m_Symbols)
  {
    if (symbol.m_Address == reinterpret_cast<std::uintptr_t>(&site))
    {
      return &binary.VariablesBeside(symbol);
    }
  }
  return nullptr;
}

} // namespace cudaseg::emulator::detail
