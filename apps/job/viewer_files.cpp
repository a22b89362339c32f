// SPDX-License-Identifier: Apache-2.0
#include "job/viewer_files.h"

#include "job/output_names.h"
#include "common/error.h"
#include "common/text.h"
#include "io/grids/viewer_geometry.h"
#include "outputs/slicer_segments.h"
#include "outputs/slicer_tables.h"
#include "slicer/messages.h"

namespace cudaseg::app
{

ViewerFiles::ViewerFiles(const JobOptions &  options,
                         const std::string & suffix,
                         const ImageOutput & labels,
                         OutputFiles &       files)
  : m_Files(files)
  , m_IsSegmentation(IsSlicerSegmentation(options.output))
  , m_LabelFormat(labels.GetFormat().format)
  , m_SlicerColours(WithSuffix(options.slicerColours, suffix))
  , m_SnapLabels(WithSuffix(options.snapLabels, suffix))
  , m_WorkspaceName(WithSuffix(options.snapWorkspace, suffix))
{
  if (m_IsSegmentation && options.labelType == SampleType::UInt64)
  {
    throw InputError("a Slicer segmentation cannot hold uint64 labels; leave out --label-type, or write .nrrd");
  }
  if (!m_SlicerColours.empty())
  {
    files.DeclareText(m_SlicerColours, "--slicer-colours", { "a colour table", { ".ctbl" } });
  }
  if (!m_SnapLabels.empty())
  {
    files.DeclareText(m_SnapLabels, "--itksnap-labels", { "plain text", { ".txt", ".label" } });
  }
  if (m_WorkspaceName.empty())
  {
    return;
  }
  if (!HasExtension(m_WorkspaceName, ".itksnap"))
  {
    throw InputError("--itksnap-workspace was given " + Quote(m_WorkspaceName) + "; end the name in .itksnap");
  }
  if (labels.IsFolder())
  {
    throw InputError("ITK-SNAP cannot open a folder of slices; write OUT as .nii.gz, .mha or .nrrd");
  }
  files.Declare(m_WorkspaceName, "--itksnap-workspace");
  m_Workspace.emplace(m_WorkspaceName, options.input, WithSuffix(options.output, suffix));
}

std::optional<Geometry>
ViewerFiles::FitTo(const std::filesystem::path & path, const ImageReader & reader, Notes & notes) const
{
  if (!m_IsSegmentation && !m_Workspace)
  {
    return std::nullopt;
  }
  const Geometry &  own = reader.header.geometry;
  Geometry          viewed = GeometryInViewers(path, reader);
  const std::string reads = (m_IsSegmentation ? "Slicer reads " : "ITK-SNAP reads ") + Quote(path);
  if (reader.isTurned)
  {
    throw InputError(reads + " without its orientation, so upright labels would not overlay it; save the picture " +
                     "upright and segment that, or write plain .nrrd or .tif without a workspace");
  }
  if (viewed.size != own.size)
  {
    throw InputError(reads + " as " + viewed.SizeText() + " voxels, so labels of " + own.SizeText() +
                     " would not overlay it; save the channel and time point that you want as .nrrd and segment that, "
                     "or write plain .nrrd or .tif without a workspace");
  }
  const std::string placed = reads + " with a spacing of " + FormatRounded(viewed.spacing[0]) + " x " +
                             FormatRounded(viewed.spacing[1]) +
                             (own.size[2] > 1 ? " x " + FormatRounded(viewed.spacing[2]) : "") +
                             (own.geoReference ? " and no map coordinates" : "");
  if (m_IsSegmentation)
  {
    if (HaveSamePlacement(viewed, own))
    {
      return std::nullopt;
    }
    notes.push_back(placed + ", so the segmentation has that geometry too; all other outputs have the true one");
    return viewed;
  }
  // ITK ignores the unit or the map coordinates of a TIFF output, as it does those of the input.
  const bool isReadAsPixels = m_LabelFormat == Format::Tiff && (own.unit || own.geoReference);
  Geometry   pixels;
  pixels.size = own.size;
  if (HaveSamePlacement(viewed, own) || (isReadAsPixels && HaveSamePlacement(viewed, pixels)))
  {
    return std::nullopt;
  }
  throw InputError(placed + ", so labels with its true geometry would not overlay it; end OUT in .seg.nrrd, which is "
                            "given the viewer's geometry, or use --itksnap-labels instead of --itksnap-workspace");
}

void
ViewerFiles::CheckLabels(std::uint64_t count, std::uint64_t largest, const std::string & remedy, Notes & notes) const
{
  const auto require = [&](const std::string & viewer, std::uint64_t most, std::uint64_t highest) {
    if (count > most)
    {
      throw InputError(FormatNumber(count) + " labels are too many for " + viewer + ", which holds " +
                       FormatNumber(most) + "; " + remedy);
    }
    if (largest > highest)
    {
      throw InputError("labels up to " + FormatNumber(largest) + " do not fit in " + viewer + ", whose largest is " +
                       FormatNumber(highest) + "; give smaller values to the markers or to --unvisited");
    }
  };
  if (IsForSnap())
  {
    require("ITK-SNAP", LargestSnapLabel, LargestSnapLabel);
  }
  if (!m_SlicerColours.empty())
  {
    require("a Slicer colour table", LargestColourTableLabel, LargestColourTableLabel);
  }
  else if (IsSlicerModule() && !m_IsSegmentation && largest > LargestLabelWithSlicersColours)
  {
    notes.push_back("Slicer draws all labels above " + FormatNumber(LargestLabelWithSlicersColours) +
                    " in one colour; make a table in the Colors module, choose it as --slicer-colours, apply again, "
                    "and select it as the labels' lookup table in the Volumes module");
  }
  if (m_IsSegmentation)
  {
    require("a Slicer segmentation", MostSlicerSegments, LargestSlicerLabel);
    if (count > ManySlicerSegments)
    {
      notes.push_back("Slicer is slow to open " + FormatNumber(count) + " segments; " + remedy +
                      ", or write .nrrd and load it as a label map");
    }
  }
}

std::string
ViewerFiles::Write(const Legend & legend, const Geometry & geometry) const
{
  if (!m_SlicerColours.empty())
  {
    WriteSlicerColours(legend, m_Files.Stage(m_SlicerColours));
  }
  if (!m_SnapLabels.empty())
  {
    WriteSnapLabels(legend, m_Files.Stage(m_SnapLabels));
  }
  if (m_Workspace)
  {
    m_Workspace->Write(legend, geometry, m_Files.Stage(m_WorkspaceName));
  }
  return m_IsSegmentation ? SlicerSegmentFields(legend, geometry) : "";
}

} // namespace cudaseg::app
