// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/raw_reader.h"

#include <map>

namespace cudaseg::app
{

// MetaImage and NRRD are both a text header followed by, or naming a file of, raw samples.

/** An empty `dataFile` means that the samples follow the header. `packedBytes` is the length of deflated samples, and
 * does not change the length of the header. */
std::string
MetaImageHeader(const Image & image, const std::filesystem::path & dataFile, std::optional<std::uint64_t> packedBytes);

std::string
NrrdHeader(const Image & image, const std::filesystem::path & dataFile, bool isGzipped);

/** Legacy VTK, whose samples are big-endian. */
std::string
VtkHeader(const Image & image);

/** The data file that goes beside a new .mhd or .nhdr header. */
std::filesystem::path
DataFileFor(const std::filesystem::path & header, const std::string & extension);

/** What the header of an existing MetaImage or NRRD says of where its samples are, and of its unit. ITK interprets the
 * rest. */
class TextHeader
{
public:
  /** For standard input, it must be NRRD, and no byte beyond it is taken. */
  explicit TextHeader(std::filesystem::path path);

  /** The file that holds the samples: itself or another. Nothing if there are several. */
  std::optional<std::filesystem::path>
  DataFile() const;

  /** Where the data starts in that file. */
  std::uint64_t
  DataOffset() const;

  /** Nothing unless the samples of this NRRD, whose image is `header`, are in order, raw or gzipped. */
  std::optional<RawLayout>
  NrrdLayout(const Image & header) const;

  /** Sets what ITK does not tell: the unit, and whether the file gives a position at all. */
  void
  Complete(Geometry & geometry) const;

  /** A header for the same image that is valid with no data after it. */
  const std::string &
  NrrdTextWithoutSkips() const
  {
    return m_Text;
  }

private:
  /** `key` is in lower case and without spaces. Empty if it is absent. */
  std::string
  Field(const std::string & key) const;

  std::filesystem::path              m_Path;
  std::map<std::string, std::string> m_Fields;
  std::string                        m_Text;
  std::uint64_t                      m_Length = 0;
};

} // namespace cudaseg::app
