// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/geometry.h"
#include "outputs/legend.h"

namespace cudaseg::app
{

/** ITK-SNAP keeps labels in 16 bits. */
constexpr std::uint64_t LargestSnapLabel = 65535;

/** Writes a label description file. */
void
WriteSnapLabels(const Legend & legend, const OutputFile & file);

/** A workspace that opens an image, its labels, and their names and colours. */
class SnapWorkspace
{
public:
  /** Refuses what a workspace cannot name. The workspace will be `name`. */
  SnapWorkspace(const std::filesystem::path & name,
                const std::filesystem::path & image,
                const std::filesystem::path & labels);

  /** `geometry` is that of the image. */
  void
  Write(const Legend & legend, const Geometry & geometry, const OutputFile & file) const;

private:
  std::filesystem::path m_Folder;
  std::filesystem::path m_Image; /**< For a DICOM series, one of its files. */
  std::filesystem::path m_Labels;
  bool                  m_IsSeries = false;
};

} // namespace cudaseg::app
