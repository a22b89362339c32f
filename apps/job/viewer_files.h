// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "job/job_options.h"
#include "common/error.h"
#include "io/image_output.h"
#include "io/image_reader.h"
#include "outputs/itksnap.h"

namespace cudaseg::app
{

/** What Slicer and ITK-SNAP are told of one set of labels: the header of a .seg.nrrd, Slicer's colour table, and
 * ITK-SNAP's two files. */
class ViewerFiles
{
public:
  /** Declares the files, with `suffix` in their names, and refuses what the viewers could not open. */
  ViewerFiles(const JobOptions & options, const std::string & suffix, const ImageOutput & labels, OutputFiles & files);

  bool
  NeedLegend() const
  {
    return m_IsSegmentation || !m_SlicerColours.empty() || IsForSnap();
  }

  /** The geometry with which the labels overlay the image `path` in the viewers, if that is not the image's own.
   * Refuses labels that cannot be made to overlay it. */
  std::optional<Geometry>
  FitTo(const std::filesystem::path & path, const ImageReader & reader, Notes & notes) const;

  /** Refuses labels that a viewer cannot hold. `remedy` says how to get fewer. */
  void
  CheckLabels(std::uint64_t count, std::uint64_t largest, const std::string & remedy, Notes & notes) const;

  /** Writes the files. Returns what the header of the labels should add. */
  std::string
  Write(const Legend & legend, const Geometry & geometry) const;

private:
  bool
  IsForSnap() const
  {
    return !m_SnapLabels.empty() || m_Workspace;
  }

  OutputFiles &                m_Files;
  bool                         m_IsSegmentation;
  Format                       m_LabelFormat;
  std::filesystem::path        m_SlicerColours;
  std::filesystem::path        m_SnapLabels;
  std::filesystem::path        m_WorkspaceName;
  std::optional<SnapWorkspace> m_Workspace;
};

} // namespace cudaseg::app
