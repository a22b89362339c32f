// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/runtime/scratch_file.h"

#include "cudaseg/runtime/error.h"
#include "runtime/platform/platform.h"

#include <cstring>

namespace cudaseg
{
ScratchFile::ScratchFile(const std::string & directory)
  : m_Directory(directory.empty() ? platform::DefaultScratchDirectory() : directory)
{
  Check("create", platform::OpenScratch(m_Directory, m_Descriptor));
}

ScratchFile::~ScratchFile()
{
  platform::CloseScratch(m_Descriptor);
}

void
ScratchFile::Write(uint64_t offset, const void * data, size_t bytes) const
{
  for (size_t done = 0, count = 0; done < bytes; done += count)
  {
    Check("write",
          platform::WriteAt(m_Descriptor, offset + done, static_cast<const char *>(data) + done, bytes - done, count));
  }
}

void
ScratchFile::Read(uint64_t offset, void * data, size_t bytes) const
{
  for (size_t done = 0, count = 0; done < bytes; done += count)
  {
    Check("read", platform::ReadAt(m_Descriptor, offset + done, static_cast<char *>(data) + done, bytes - done, count));
    if (count == 0)
    {
      std::memset(static_cast<char *>(data) + done, 0, bytes - done);
      return;
    }
  }
}

void
ScratchFile::WillRead(uint64_t offset, size_t bytes) const
{
  platform::WillRead(m_Descriptor, offset, bytes);
}

void
ScratchFile::Check(const char * verb, std::error_code error) const
{
  if (error)
  {
    const char * remedy = error == std::errc::no_such_file_or_directory ? "create it" : "make room there";
    throw Error(ErrorKind::Storage,
                std::string("cannot ") + verb + " scratch data in '" + m_Directory + "': " +
                  error.default_error_condition().message() + "; " + remedy + " or choose another scratch folder");
  }
}
} // namespace cudaseg
