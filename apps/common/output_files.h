// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/scratch_folder.h"

#include <deque>
#include <memory>
#include <string>

namespace cudaseg::app
{

/** One file that a run writes. */
struct OutputFile
{
  std::filesystem::path name;   /**< As the user gave it, for messages and for its extension. */
  std::filesystem::path staged; /**< Where to write it. */
};

/** The files of one run. They are written beside their destinations, and replace them together or not at all. */
class OutputFiles
{
public:
  /** Declares an output, and refuses one that cannot be written or is already declared. With `allowStream`, a device
   * or a pipe (/dev/stdout) is accepted and written directly. `role` names the argument in messages. */
  void
  Declare(const std::filesystem::path & name, const std::string & role, bool allowStream = false);

  /** Refuses to go on if a declared output is this input, under any name. */
  void
  Protect(const std::filesystem::path & input) const;

  /** Makes room for a declared output. This is late in the run, so that a killed computation leaves nothing. */
  OutputFile
  Stage(const std::filesystem::path & name);

  /** Moves every staged file into place, in the order of declaration. */
  void
  Commit();

private:
  struct Entry
  {
    std::filesystem::path          name;
    std::string                    role;
    std::filesystem::path          destination;
    bool                           isStream;
    std::unique_ptr<ScratchFolder> folder;
  };
  std::deque<Entry> m_Entries;
};

} // namespace cudaseg::app
