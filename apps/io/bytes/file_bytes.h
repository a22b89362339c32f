// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace cudaseg::app
{

/** Up to `count` bytes from `offset` on; fewer where the file ends. */
std::string
ReadBytes(const std::filesystem::path & path, std::uint64_t offset, std::size_t count);

/** The unsigned integer that up to eight bytes encode. */
std::uint64_t
DecodeUnsigned(std::string_view bytes, bool bigEndian);

/** The IEEE number that eight bytes encode. */
double
DecodeDouble(std::string_view bytes, bool bigEndian);

/** The low 32 bits of `value` as four bytes. */
std::string
EncodeWord(std::uint64_t value, bool bigEndian);

bool
HostIsBigEndian();

/** Refuses a path that is not a readable file with something in it. */
void
RequireReadableFile(const std::filesystem::path & path);

/** Whether the file starts with a byte-order mark. False if there is no such file. */
bool
HasByteOrderMark(const std::filesystem::path & path);

/** The existing file with the same stem and `extension`, in either case and perhaps gzipped. If there is none, the
 * name that it would have. */
std::filesystem::path
SiblingFile(const std::filesystem::path & path, const std::string & extension);

/** The world files, .prj and .aux.xml that lie beside an image. */
std::vector<std::filesystem::path>
ListSideFiles(const std::filesystem::path & path);

} // namespace cudaseg::app
