// SPDX-License-Identifier: Apache-2.0

#include "cli/command.h"

#include "common/text.h"

namespace cudaseg::app
{
Option &
BindPath(Option & option, std::filesystem::path & path)
{
  option.set = [&path](const OptionValue & text) {
    path = std::get<std::string>(text);
    // An empty path is nearly always an unset shell variable, and must not pass for "no mask".
    if (path.empty())
    {
      throw BadValue("the path is empty");
    }
  };
  return option.Form(option.kind == Option::Kind::Folder ? "FOLDER" : "FILE");
}

Option &
AddPath(OptionList &            list,
        const std::string &     name,
        Option::Kind            kind,
        std::filesystem::path & path,
        const std::string &     help)
{
  return BindPath(list.emplace_back(Option{ name, kind, help }), path);
}

Option &
AddFile(OptionList &            list,
        const std::string &     name,
        const std::string &     extensions,
        std::filesystem::path & path,
        const std::string &     help)
{
  Option & option = AddPath(list, name, Option::Kind::File, path, help).Output();
  option.extensions = extensions;
  return option;
}

Option &
AddBytes(OptionList & list, const std::string & name, std::uint64_t & bytes, const std::string & help)
{
  const auto set = [&bytes](const OptionValue & given) {
    const auto & text = std::get<std::string>(given);
    double       value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
    const std::string unit = ToLower(OneLine(end));
    for (const std::string letter : { "", "k", "m", "g", "t" })
    {
      if (error == std::errc{} && (unit == letter || unit == letter + "b" || unit == letter + "ib") && value >= 1 &&
          value < 1e18)
      {
        bytes = static_cast<std::uint64_t>(value);
        return;
      }
      value *= 1024;
    }
    throw BadValue("'" + text + "' is not a size, such as 512M or 1.5G");
  };
  return list.emplace_back(Option{ name, Option::Kind::Text, help, {}, set }).Form("SIZE");
}
} // namespace cudaseg::app
