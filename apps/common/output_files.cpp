// SPDX-License-Identifier: Apache-2.0
#include "common/output_files.h"

#include "common/error.h"

#include <unistd.h>

#include <algorithm>

namespace cudaseg::app
{
namespace fs = std::filesystem;

void
OutputFiles::Declare(const fs::path & name, const std::string & role, bool allowStream)
{
  const auto refuse = [&](const std::string & cause) {
    return InputError("cannot write " + role + " " + Quote(name) + ": " + cause + "; choose another path");
  };
  std::error_code       error;
  const fs::file_status status = fs::status(name, error);
  if (!fs::status_known(status))
  {
    throw refuse(error.message());
  }
  if (fs::is_directory(status) || !name.has_filename())
  {
    throw refuse("it names a folder");
  }
  if (fs::exists(status) && access(name.c_str(), W_OK) != 0)
  {
    throw refuse("it is read-only");
  }
  if (fs::is_other(status))
  {
    if (!allowStream)
    {
      throw refuse("it is not a regular file");
    }
    m_Entries.push_back({ name, role, name, true, nullptr });
    return;
  }

  // Following links replaces the file that a link points to, as writing in place would.
  const fs::path destination = fs::weakly_canonical(fs::absolute(name));
  for (const Entry & other : m_Entries)
  {
    if (other.destination == destination)
    {
      throw refuse("it is also " + other.role);
    }
  }
  if (!fs::is_directory(destination.parent_path(), error))
  {
    throw refuse("its folder does not exist");
  }
  try
  {
    const ScratchFolder trial(destination.parent_path());
  }
  catch (const std::system_error & failure)
  {
    if (failure.code() == std::errc::no_space_on_device)
    {
      throw WriteFailure(name, failure.code().message());
    }
    throw refuse("its folder is not writable (" + failure.code().message() + ")");
  }
  m_Entries.push_back({ name, role, destination, false, nullptr });
}

void
OutputFiles::Protect(const fs::path & input) const
{
  for (const Entry & entry : m_Entries)
  {
    std::error_code missing;
    if (fs::equivalent(entry.destination, input, missing))
    {
      throw InputError(entry.role + " " + Quote(entry.name) + " would overwrite the input " + Quote(input) +
                       "; choose another name");
    }
  }
}

OutputFile
OutputFiles::Stage(const fs::path & name)
{
  const auto entry = std::find_if(m_Entries.begin(), m_Entries.end(), [&](const Entry & e) { return e.name == name; });
  if (entry == m_Entries.end())
  {
    throw std::logic_error("the output " + Quote(name) + " was never declared");
  }
  if (entry->isStream)
  {
    return { name, name };
  }
  try
  {
    entry->folder = std::make_unique<ScratchFolder>(entry->destination.parent_path());
  }
  catch (const std::system_error & failure)
  {
    throw WriteFailure(name, failure.code().message());
  }
  return { name, entry->folder->Path() / name.filename() };
}

void
OutputFiles::Commit()
{
  // An interruption between two renames would pair a new data file with an old header.
  const auto lock = DeferSignals();
  for (const Entry & entry : m_Entries)
  {
    if (!entry.folder)
    {
      continue;
    }
    const fs::path  staged = entry.folder->Path() / entry.name.filename();
    std::error_code error;
    if (const auto earlier = fs::status(entry.destination, error); fs::exists(earlier))
    {
      fs::permissions(staged, earlier.permissions(), error);
    }
    fs::rename(staged, entry.destination, error);
    if (error)
    {
      throw WriteFailure(entry.name, error.message());
    }
  }
}

} // namespace cudaseg::app
