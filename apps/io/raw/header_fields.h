// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/raw/nrrd_axes.h"
#include "io/raw/raw_reader.h"

namespace cudaseg::app
{

/** What the header of an existing MetaImage or NRRD says of where its samples are, and of its unit. ITK interprets the
 * rest. */
class TextHeader
{
public:
  /** For standard input, it must be NRRD, and no byte beyond it is taken. */
  explicit TextHeader(std::filesystem::path path);

  /** The files that hold the samples: itself or others. All exist. */
  std::vector<std::filesystem::path>
  DataFiles() const;

  /** Where the samples of the image `header` lie. Nothing for NRRD in hexadecimal or bzip2, or whose bands are not its
   * first axis. */
  std::optional<RawLayout>
  Layout(const Image & header) const;

  /** Sets what ITK does not tell: the unit, and whether the file gives a position at all. */
  void
  Complete(Geometry & geometry) const;

  /** In bytes, with any list of files. */
  std::uint64_t
  Length() const
  {
    return m_Length;
  }

  /** Whether it has a list of files, a line that ends in a space, or no end to its last line. */
  bool
  IsUntidy() const
  {
    return m_IsUntidy || !m_Listed.empty();
  }

  /** A header for one time point of the same image, spelt as ITK needs it. It is valid with no data after it, and lacks
   * the user's own fields. */
  std::string
  BareText() const;

  /** Whether ITK would misread the file's own header, or be slow over it. */
  bool
  NeedsBareText() const
  {
    return m_NeedsBareText;
  }

  /** The axis that BareText leaves out. */
  NrrdTimeAxis
  TimeAxis() const
  {
    return m_TimeAxis;
  }

  /** Refuses a data file that is longer than its samples by a row or more, as it is if the header has the wrong type or
   * size. A header that skips part of the file may describe any part of it. */
  void
  RequireNoExcess(const RawLayout & layout, const Image & header, std::size_t volumes) const;

  /** What the samples of the image `header` take at least, in NRRD's encoding. */
  double
  LeastStoredBytes(const Image & header) const;

private:
  void
  Parse(std::istream & stream);

  /** Takes in one line, and returns its key. */
  std::string
  AddLine(const std::string & line);

  /** Checks the fields, and brings those of NRRD into the form that ITK reads. */
  void
  Interpret();

  /** `key` is in lower case and without spaces. Empty if it is absent. */
  std::string
  Field(const std::string & key) const;

  /** How many files a MetaImage needs if each has `rank` axes, which by default is all but the last. */
  std::size_t
  MetaFileCount(std::optional<double> rank) const;

  std::vector<std::filesystem::path>
  NumberedFiles(const std::string & field) const;

  std::optional<RawLayout>
  MetaImageLayout(RawLayout layout) const;

  std::optional<RawLayout>
  NrrdLayout(RawLayout layout, const Image & header) const;

  std::filesystem::path    m_Path;
  bool                     m_IsNrrd = false;
  bool                     m_IsUntidy = false;
  bool                     m_NeedsBareText = false;
  HeaderFields             m_Fields;
  std::set<std::string>    m_OwnKeys;   /**< Those of NRRD's fields that are the user's own. */
  std::vector<std::string> m_Listed;    /**< The lines after a data file called LIST. */
  std::vector<std::string> m_NrrdLines; /**< Those that describe the image. */
  NrrdTimeAxis             m_TimeAxis;
  std::uint64_t            m_Length = 0;
};

/** Refuses a line of a text header that gives a size, spacing or position as anything but numbers. ITK would take 1,5
 * for 1. */
void
RequirePlainNumbers(std::string_view lines, const std::filesystem::path & path);

} // namespace cudaseg::app
