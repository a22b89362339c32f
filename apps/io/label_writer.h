// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/notes.h"
#include "common/output_files.h"
#include "io/formats.h"

namespace cudaseg::app
{

/** The label file of a run. Each step refuses what it can as early as it can. */
class LabelWriter
{
public:
  /** Picks the format and declares its files. `requestedType` is empty for the default. */
  LabelWriter(std::filesystem::path path, std::optional<SampleType> requestedType, OutputFiles & files);

  /** Refuses a grid that the format cannot hold, and notes the parts of its geometry that it drops. */
  void
  CheckGeometry(const Geometry & geometry, Notes & notes) const;

  /** The type to compute labels in. For uint16 it is wider, so that an overflow can be answered with the count. */
  SampleType
  WorkingType() const;

  /** The labels in the type that is written. Refuses if `count` of them do not fit. */
  Image
  Narrow(const Image & labels, std::uint64_t count) const;

  void
  Write(const Image & labels) const;

private:
  std::filesystem::path m_Path;
  std::filesystem::path m_DataPath; /**< Empty unless header and samples are separate files. */
  const FormatInfo &    m_Format;
  SampleType            m_Type;
  OutputFiles &         m_Files;
};

} // namespace cudaseg::app
