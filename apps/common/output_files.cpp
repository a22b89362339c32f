// SPDX-License-Identifier: Apache-2.0
#include "common/output_files.h"

#include "common/error.h"
#include "common/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <string>

namespace cudaseg::app
{

namespace
{

InputError
Refusal(const fs::path & name, const std::string & role, const std::string & cause)
{
  return InputError{ "cannot write " + role + " " + Quote(name) + ": " + cause + "; choose another path" };
}

/** Unlike fs::equivalent, it also knows pipes. Any number of outputs may go to a terminal or /dev/null. */
bool
AreOneFile(const fs::path & a, const fs::path & b)
{
  struct stat first{};
  struct stat second{};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino && !S_ISCHR(first.st_mode);
}

std::string
PathOfDescriptor(int descriptor)
{
  return "/proc/self/fd/" + std::to_string(descriptor);
}

/** Opens a nameless file that can be given a name later. The result is negative if the system has no such files. */
int
OpenNameless([[maybe_unused]] const fs::path & folder)
{
#ifdef O_TMPFILE
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor < 0 || access(PathOfDescriptor(descriptor).c_str(), W_OK) == 0)
  {
    return descriptor;
  }
  close(descriptor);
#endif
  return -1;
}

constexpr const char * StampAttribute = "user.cudaseg.output";

/** The file's length, time of modification and name, as text. It is empty if the file is gone. */
std::string
StampOf(const fs::path & file)
{
  struct stat status{};
  if (stat(file.c_str(), &status) != 0)
  {
    return {};
  }
  std::error_code ignored;
  return std::to_string(status.st_size) + ' ' + std::to_string(status.st_mtim.tv_sec) + ' ' +
         std::to_string(status.st_mtim.tv_nsec) + ' ' + fs::canonical(file, ignored).filename().string();
}

/** Records the file's name, length and time of modification in one of its extended attributes, which works for any
 * format and changes none of its bytes. On a file system without such attributes it does nothing. */
void
Stamp(const fs::path & file)
{
  const std::string stamp = StampOf(file);
  setxattr(file.c_str(), StampAttribute, stamp.data(), stamp.size(), 0);
}

/** Whether the file was stamped, and has been neither changed nor renamed since. */
bool
HasStamp(const fs::path & file)
{
  const std::string expected = StampOf(file);
  std::string       found(expected.size(), ' ');
  return getxattr(file.c_str(), StampAttribute, found.data(), found.size()) == static_cast<ssize_t>(found.size()) &&
         found == expected;
}

} // namespace

OutputFiles::~OutputFiles()
{
  for (const Entry & entry : m_Entries)
  {
    if (entry.descriptor >= 0)
    {
      close(entry.descriptor);
    }
  }
}

void
OutputFiles::Declare(const fs::path & name, const std::string & role, bool allowStream)
{
  const auto refuse = [&](const std::string & cause) { return Refusal(name, role, cause); };
  if (name == StandardStream)
  {
    if (!allowStream && isatty(STDOUT_FILENO) != 0)
    {
      throw refuse("standard output is a terminal");
    }
    Add({ name, role, "/dev/stdout", true });
    // It is a copy, since LibraryGuard diverts the original.
    m_Entries.back().descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    return;
  }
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
    Add({ name, role, name, true });
    return;
  }

  // Following links replaces the file that a link points to, as writing in place would.
  Add({ name, role, fs::weakly_canonical(fs::absolute(name)) });
}

void
OutputFiles::DeclareText(const fs::path & name, const std::string & role, const TextFormat & format)
{
  Declare(name, role, true);
  const std::string lower = ToLower(name.filename().string());
  m_Entries.back().isGzipped = EndsWith(lower, ".gz");
  // A name without an ending, such as /dev/stdout, promises no format.
  if (lower.find('.') == std::string::npos ||
      std::any_of(format.endings.begin(), format.endings.end(), [&](const auto & e) { return EndsWith(lower, e); }))
  {
    return;
  }
  const std::string message = role + " writes " + format.name + ", but was given " + Quote(name) +
                              "; end the name in " + Join(format.endings, " or ");
  // An existing file may turn out to be an input, which is the graver mistake to tell of.
  if (std::error_code ignored; !fs::exists(name, ignored))
  {
    throw InputError(message);
  }
  m_Checks.emplace_back([message] { throw InputError(message); });
}

void
OutputFiles::DeclareSideFile(const fs::path & name, const std::string & role, const IsEarlierOutput & isEarlier)
{
  Declare(name, role);
  m_Checks.emplace_back([this, name, role, isEarlier] { RequireExpendable(name, role + " would replace", isEarlier); });
}

void
OutputFiles::DeclareWithSuffix(const std::string & suffix, const std::function<void()> & declare)
{
  const std::size_t first = m_Entries.size();
  declare();
  for (std::size_t i = first; i < m_Entries.size(); ++i)
  {
    Entry & entry = m_Entries[i];
    // Each slice in a folder has a mark of its own.
    entry.isStamped = !suffix.empty() && !entry.isStream && !entry.isFolder;
    if (entry.isStamped)
    {
      m_Checks.emplace_back(
        [this, name = entry.name, role = entry.role] { RequireExpendable(name, role + " would replace", HasStamp); });
    }
  }
}

void
OutputFiles::DeclareFolder(const fs::path &                                 name,
                           const std::string &                              role,
                           const std::function<bool(const std::string &)> & fits,
                           const IsEarlierOutput &                          isEarlier)
{
  if (AreOneFile(name, "."))
  {
    throw Refusal(name, role, "slices need a folder of their own, not the working directory");
  }
  Add({ name, role, fs::weakly_canonical(fs::absolute(name)), false, true });
  m_Checks.emplace_back([this, name, role, fits, isEarlier] {
    std::error_code       error;
    std::vector<fs::path> files;
    for (const fs::directory_entry & entry : fs::directory_iterator(name, error))
    {
      if (entry.is_directory() || !fits(entry.path().filename().string()))
      {
        throw Refusal(name, role, "slices need a folder of their own, and it holds " + Quote(entry.path().filename()));
      }
      files.push_back(entry.path());
    }
    if (error && error != std::errc::no_such_file_or_directory)
    {
      throw Refusal(name, role, error.message());
    }
    std::sort(files.begin(), files.end());
    const std::string loss = role + " replaces its whole folder, and so would remove";
    for (const fs::path & file : files)
    {
      RequireExpendable(file, loss, isEarlier);
    }
  });
}

void
OutputFiles::DeclareObsolete(const fs::path & name, const std::string & role, const IsEarlierOutput & isEarlier)
{
  m_Obsolete.push_back(name);
  m_Checks.emplace_back([this, name, role, isEarlier] {
    RequireExpendable(name, "so that other programs do not misread " + role + ", this run would remove", isEarlier);
  });
}

void
OutputFiles::RequireExpendable(const fs::path & file, const std::string & loss, const IsEarlierOutput & isEarlier) const
{
  std::error_code ignored;
  if (m_Overwrites || !fs::exists(fs::symlink_status(file, ignored)) ||
      (isEarlier && fs::is_regular_file(file, ignored) && isEarlier(file)))
  {
    return;
  }
  throw InputError(loss + ' ' + Quote(file) +
                   ", which no earlier run wrote as that output; choose another name, or give --overwrite");
}

std::deque<FolderLock>
OutputFiles::LockAndCheck() const
{
  // Every run locks each folder once and in the same order, whatever its name for it, so no two wait for each other.
  std::map<std::pair<ino_t, dev_t>, fs::path> folders;
  for (const Entry & entry : m_Entries)
  {
    if (struct stat folder{}; !entry.isStream && stat(entry.destination.parent_path().c_str(), &folder) == 0)
    {
      folders.emplace(std::pair{ folder.st_ino, folder.st_dev }, entry.destination.parent_path());
    }
  }
  std::deque<FolderLock> locks;
  for (const auto & folder : folders)
  {
    locks.emplace_back(folder.second);
  }
  for (const auto & check : m_Checks)
  {
    check();
  }
  return locks;
}

void
OutputFiles::CheckExistingFiles() const
{
  if (!m_Checks.empty())
  {
    const auto signals = DeferSignals();
    LockAndCheck();
  }
}

void
OutputFiles::Add(Entry entry)
{
  const auto refuse = [&](const std::string & cause) { return Refusal(entry.name, entry.role, cause); };
  const auto holds = [](const Entry & a, const Entry & b) {
    return a.isFolder && a.destination == b.destination.parent_path();
  };
  for (const Entry & other : m_Entries)
  {
    const bool isStandard = entry.name == StandardStream || other.name == StandardStream;
    if (isStandard ? other.name == entry.name || AreOneFile(other.destination, entry.destination)
                   : !entry.isStream && other.destination == entry.destination)
    {
      throw refuse("it is also " + other.role);
    }
    if (holds(entry, other) || holds(other, entry))
    {
      throw refuse("it shares a folder of slices with " + other.role);
    }
  }
  if (std::error_code error; !entry.isStream && !fs::is_directory(entry.destination.parent_path(), error))
  {
    throw refuse("its folder does not exist");
  }
  try
  {
    if (!entry.isStream)
    {
      const ScratchFolder trial(entry.destination.parent_path());
    }
  }
  catch (const std::system_error & failure)
  {
    if (failure.code() == std::errc::no_space_on_device)
    {
      throw WriteFailure(entry.name, failure.code().message());
    }
    throw refuse("its folder is not writable (" + failure.code().message() + ")");
  }
  m_Entries.push_back(std::move(entry));
}

bool
OutputFiles::UsesStandardOutput() const
{
  return std::any_of(m_Entries.begin(), m_Entries.end(), [](const Entry & e) { return e.name == StandardStream; });
}

void
OutputFiles::Protect(const fs::path & input) const
{
  if (std::error_code ignored; input == StandardStream && fs::is_regular_file(PathOfDescriptor(0), ignored))
  {
    Protect(fs::absolute(fs::read_symlink(PathOfDescriptor(0), ignored), ignored));
  }
  if (std::any_of(m_Obsolete.begin(), m_Obsolete.end(), [&](const fs::path & name) { return AreOneFile(name, input); }))
  {
    throw InputError("the input " + Quote(input) + " belongs to an output that would be replaced; choose another name");
  }
  for (const Entry & entry : m_Entries)
  {
    if (input != StandardStream && !input.empty() &&
        (AreOneFile(entry.destination, input) ||
         (entry.isFolder && AreOneFile(entry.destination, fs::absolute(input).parent_path()))))
    {
      throw InputError(entry.role + " " + Quote(entry.name) + " would overwrite the input " + Quote(input) +
                       "; choose another name");
    }
  }
}

fs::path
OutputFiles::MakeTemporaryName(Entry & entry)
{
  try
  {
    entry.folder = std::make_unique<ScratchFolder>(entry.destination.parent_path());
  }
  catch (const std::system_error & failure)
  {
    throw WriteFailure(entry.name, failure.code().message());
  }
  return entry.folder->Path() / "new";
}

OutputFile
OutputFiles::Stage(const fs::path & name, bool needsName)
{
  const auto entry = std::find_if(m_Entries.begin(), m_Entries.end(), [&](const Entry & e) { return e.name == name; });
  if (entry == m_Entries.end())
  {
    throw std::logic_error("the output " + Quote(name) + " was never declared");
  }
  if (entry->isStream)
  {
    return { name, name, entry->descriptor, entry->isGzipped };
  }
  entry->descriptor = needsName || entry->isFolder ? -1 : OpenNameless(entry->destination.parent_path());
  if (entry->descriptor >= 0)
  {
    return { name, PathOfDescriptor(entry->descriptor), entry->descriptor, entry->isGzipped };
  }
  const fs::path staged = MakeTemporaryName(*entry);
  if (std::error_code error; entry->isFolder && !fs::create_directory(staged, error))
  {
    throw WriteFailure(name, error.message());
  }
  return { name, staged, -1, entry->isGzipped };
}

void
OutputFiles::Commit()
{
  // A link cannot replace a file, so nameless files take a temporary name first.
  for (Entry & entry : m_Entries)
  {
    if (!entry.isStream && entry.descriptor >= 0 &&
        linkat(AT_FDCWD,
               PathOfDescriptor(entry.descriptor).c_str(),
               AT_FDCWD,
               MakeTemporaryName(entry).c_str(),
               AT_SYMLINK_FOLLOW) != 0)
    {
      throw WriteFailure(entry.name, std::generic_category().message(errno));
    }
  }
  // An interruption or another run between two renames would pair a data file with a header that is not its own.
  const auto signals = DeferSignals();
  const auto locks = LockAndCheck();
  for (const Entry & entry : m_Entries)
  {
    if (!entry.folder)
    {
      continue;
    }
    const fs::path  staged = entry.folder->Path() / "new";
    const fs::path  setAside = entry.folder->Path() / "old";
    std::error_code error;
    if (const auto earlier = fs::status(entry.destination, error); fs::exists(earlier))
    {
      fs::permissions(staged, earlier.permissions(), error);
      if (entry.isFolder)
      {
        fs::rename(entry.destination, setAside, error);
      }
    }
    fs::rename(staged, entry.destination, error);
    if (error)
    {
      const std::string cause = error.message();
      fs::rename(setAside, entry.destination, error);
      throw WriteFailure(entry.name, cause);
    }
    if (entry.isStamped)
    {
      Stamp(entry.destination);
    }
  }
  for (const fs::path & name : m_Obsolete)
  {
    unlink(name.c_str());
  }
}

} // namespace cudaseg::app
