// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/scratch_file.h"

#include "cudaseg/runtime/error.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace cudaseg
{
namespace
{
std::string
DefaultDirectory()
{
  if (const char * directory = std::getenv("TMPDIR"); directory != nullptr && *directory != '\0')
  {
    return directory;
  }
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}
} // namespace

ScratchFile::ScratchFile(const std::string & directory)
  : m_Directory(directory.empty() ? DefaultDirectory() : directory)
{
#ifdef O_TMPFILE
  m_Descriptor = open(m_Directory.c_str(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
#endif
  if (m_Descriptor < 0) // Not every file system has nameless files.
  {
    std::string path = m_Directory + "/.cudaseg-XXXXXX";
    m_Descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (m_Descriptor < 0)
    {
      Fail("create", errno);
    }
    unlink(path.c_str());
  }
}

ScratchFile::~ScratchFile()
{
  close(m_Descriptor);
}

void
ScratchFile::Write(uint64_t offset, const void * data, size_t bytes) const
{
  for (size_t done = 0; done < bytes;)
  {
    const ssize_t count =
      pwrite(m_Descriptor, static_cast<const char *>(data) + done, bytes - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR)
    {
      Fail("write", errno);
    }
    done += count > 0 ? count : 0;
  }
}

void
ScratchFile::Read(uint64_t offset, void * data, size_t bytes) const
{
  for (size_t done = 0; done < bytes;)
  {
    const ssize_t count =
      pread(m_Descriptor, static_cast<char *>(data) + done, bytes - done, static_cast<off_t>(offset + done));
    if (count == 0)
    {
      std::memset(static_cast<char *>(data) + done, 0, bytes - done);
      return;
    }
    if (count < 0 && errno != EINTR)
    {
      Fail("read", errno);
    }
    done += count > 0 ? count : 0;
  }
}

void
ScratchFile::WillRead(uint64_t offset, size_t bytes) const
{
  posix_fadvise(m_Descriptor, static_cast<off_t>(offset), static_cast<off_t>(bytes), POSIX_FADV_WILLNEED);
}

void
ScratchFile::Fail(const char * verb, int code) const
{
  throw Error(ErrorKind::Storage,
              std::string("cannot ") + verb + " scratch data in '" + m_Directory +
                "': " + std::generic_category().message(code) + "; make room there or choose another scratch folder");
}
} // namespace cudaseg
