// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace cudaseg::app
{

namespace fs = std::filesystem;

constexpr int ExitFailure = 1;
constexpr int ExitBadInput = 2;

/** The path that stands for standard input or output. */
constexpr const char * StandardStream = "-";

/** Wrong usage or input. The message is one line: the cause, then the remedy. Any other exception is a failure. */
class InputError : public std::runtime_error
{
public:
  using std::runtime_error::runtime_error;
};

/** The user's --memory is too small. */
class BudgetRefusal : public InputError
{
public:
  using InputError::InputError;
};

/** Choices made where a file's meaning was in doubt. They are printed after a successful run, so that a failure is
 * always a single line. */
using Notes = std::vector<std::string>;

inline std::string
Quote(const fs::path & path)
{
  return "'" + path.string() + "'";
}

/** The file is not what its format requires. */
inline InputError
DamagedFile(const fs::path & path, const std::string & cause)
{
  return InputError{ "cannot read " + Quote(path) + ": " + cause + "; copy or export the file again" };
}

inline InputError
TruncatedFile(const fs::path & path)
{
  return DamagedFile(path, "it is truncated (it holds less data than its header describes)");
}

inline InputError
TooManyDimensions(const fs::path & path, const std::string & detail)
{
  return InputError{ Quote(path) + " has more than 3 dimensions (" + detail +
                     "); extract one 2D image or 3D volume from it" };
}

inline InputError
AnimatedFile(const fs::path & path)
{
  return InputError{ Quote(path) + " is an animation; save one frame, or each as a picture in a folder" };
}

inline std::runtime_error
WriteFailure(const fs::path & path, const std::string & cause)
{
  return std::runtime_error{ "cannot write " + Quote(path) + ": " + cause +
                             "; see if the disk is full, or write elsewhere" };
}

} // namespace cudaseg::app
