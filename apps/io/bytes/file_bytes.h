// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cmath>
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

/** The value of an IEEE half-precision number, which has a sign, 5 bits of exponent and 10 of fraction. */
inline float
DecodeHalf(std::uint16_t bits)
{
  const unsigned exponent = (bits >> 10U) & 31U;
  const unsigned fraction = bits & 1023U;
  float          magnitude = static_cast<float>(fraction) * 0x1p-24F;
  if (exponent == 31)
  {
    magnitude = fraction == 0 ? HUGE_VALF : std::nanf("");
  }
  else if (exponent > 0)
  {
    magnitude = static_cast<float>(1024 + fraction) * static_cast<float>(1U << exponent) * 0x1p-25F;
  }
  return (bits >> 15U) != 0 ? -magnitude : magnitude;
}

/** The low 32 bits of `value` as four bytes. */
std::string
EncodeWord(std::uint64_t value, bool bigEndian);

constexpr bool
HostIsBigEndian()
{
  return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
}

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
