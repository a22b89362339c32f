// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/scratch_folder.h"

#include <deque>
#include <functional>
#include <memory>
#include <string>

namespace cudaseg::app
{

/** One file that a run writes. */
struct OutputFile
{
  std::filesystem::path name;   /**< As the user gave it, for messages and for its extension. */
  std::filesystem::path staged; /**< Where to write it. */
  int descriptor = -1; /**< If not negative, the file is open already. Only a library should then go by `staged`. */
};

/** The files of one run. They are written beside their destinations, and replace them together or not at all. */
class OutputFiles
{
public:
  OutputFiles() = default;
  ~OutputFiles();
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &
  operator=(const OutputFiles &) = delete;

  /** Declares an output, and refuses one that cannot be written or is already declared. With `allowStream`, a device
   * or a pipe (/dev/stdout) is accepted and written directly, as "-" always is. `role` names the argument in messages.
   */
  void
  Declare(const std::filesystem::path & name, const std::string & role, bool allowStream = false);

  /** Declares a folder of files. An earlier folder is replaced, so it may hold only names for which `isOurs` holds. */
  void
  DeclareFolder(const std::filesystem::path &                    name,
                const std::string &                              role,
                const std::function<bool(const std::string &)> & isOurs);

  /** Declares a file that describes an earlier output, and that Commit removes if it is there. */
  void
  DeclareObsolete(const std::filesystem::path & name)
  {
    m_Obsolete.push_back(name);
  }

  /** Whether an output is "-". */
  bool
  UsesStandardOutput() const;

  /** Refuses to go on if a declared output is this input, under any name. */
  void
  Protect(const std::filesystem::path & input) const;

  /** Makes room for a declared output. Unless it `needsName`, a file is nameless where the system allows, and so
   * vanishes however the program ends. */
  OutputFile
  Stage(const std::filesystem::path & name, bool needsName = false);

  /** Moves every staged file into place, in the order of declaration. */
  void
  Commit();

private:
  struct Entry
  {
    std::filesystem::path          name;
    std::string                    role;
    std::filesystem::path          destination;
    bool                           isStream = false;
    bool                           isFolder = false;
    int                            descriptor = -1;
    std::unique_ptr<ScratchFolder> folder{};
  };

  void
  Add(Entry entry);

  static std::filesystem::path
  MakeTemporaryName(Entry & entry);

  std::deque<Entry>                 m_Entries;
  std::deque<std::filesystem::path> m_Obsolete;
};

} // namespace cudaseg::app
