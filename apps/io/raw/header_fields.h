// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/raw/nrrd_axes.h"

namespace cudaseg::app
{

/** The fields in the header of an existing MetaImage or NRRD. ITK interprets those that describe the image. */
class TextHeader
{
public:
  /** For standard input, it must be NRRD, and no byte beyond it is taken. */
  explicit TextHeader(std::filesystem::path path);

  const std::filesystem::path &
  Path() const
  {
    return m_Path;
  }

  bool
  IsNrrd() const
  {
    return m_IsNrrd;
  }

  /** The value of a field, or an empty text. `key` is in lower case and without spaces. */
  std::string
  Field(const std::string & key) const;

  /** The lines after a data file called LIST. */
  const std::vector<std::string> &
  ListedFiles() const
  {
    return m_Listed;
  }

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

private:
  void
  Parse(std::istream & stream);

  /** Takes in one line, and returns its key. */
  std::string
  AddLine(const std::string & line);

  /** Checks the fields, and brings those of NRRD into the form that ITK reads. */
  void
  Interpret();

  std::filesystem::path    m_Path;
  bool                     m_IsNrrd = false;
  bool                     m_IsUntidy = false;
  bool                     m_NeedsBareText = false;
  HeaderFields             m_Fields;
  std::set<std::string>    m_OwnKeys; /**< Those of NRRD's fields that are the user's own. */
  std::vector<std::string> m_Listed;
  std::vector<std::string> m_NrrdLines; /**< Those that describe the image. */
  NrrdTimeAxis             m_TimeAxis;
  std::uint64_t            m_Length = 0;
};

/** The words of a field, which lie between spaces. */
std::vector<std::string>
Words(std::string_view text);

/** The text without the spaces at its ends. */
std::string
Trimmed(std::string text);

// MetaImage and NRRD headers are often typed by hand, and ITK passes over a line that it does not know.

/** Refuses a line of a text header that gives a size, spacing or position as anything but numbers. ITK would take 1,5
 * for 1. */
void
RequirePlainNumbers(std::string_view lines, const std::filesystem::path & path);

/** The spelling that ITK needs for a MetaImage key, which is given as in HeaderFields. Empty for any other key. */
std::string_view
MetaImageSpelling(const std::string & key);

/** Refuses a MetaImage header that has too few numbers in a line, or a misspelt key in the place of one that it lacks.
 */
void
RequireNoMetaImageSlip(const HeaderFields & fields, const std::filesystem::path & path);

/** Refuses a NRRD header that gives its placement with ":=", which marks the user's own fields. */
void
RequireNoNrrdSlip(const HeaderFields &          fields,
                  const std::set<std::string> & ownKeys,
                  const std::filesystem::path & path);

} // namespace cudaseg::app
