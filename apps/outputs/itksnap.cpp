// SPDX-License-Identifier: Apache-2.0
#include "outputs/itksnap.h"

#include "common/error.h"
#include "common/text.h"
#include "common/xml.h"
#include "io/bytes/file_writer.h"
#include "io/dicom/dicom_plugin.h"
#include "io/formats.h"

#include <set>

namespace cudaseg::app
{
namespace
{

/** A link keeps its own name, since ITK-SNAP goes by the extension. */
fs::path
FullName(const fs::path & path)
{
  fs::path full = fs::weakly_canonical(fs::absolute(path).parent_path()) / path.filename();
  if (!IsXmlText(full.string()))
  {
    throw InputError("an ITK-SNAP workspace cannot name " + Quote(full) +
                     ", which has a control character or is not UTF-8; rename it");
  }
  return full;
}

fs::path
FindDicomFile(const fs::path & folder)
{
  std::error_code ignored;
  for (const fs::path & file : std::set<fs::path>(fs::directory_iterator(folder, ignored), {}))
  {
    if (file.filename().string()[0] != '.' && fs::is_regular_file(file, ignored) && IsDicomFile(file) &&
        !Dicom().isOtherObject(file) && !Dicom().isLocalizer(file))
    {
      return file;
    }
  }
  throw InputError("ITK-SNAP opens a folder only if it holds a DICOM series, and " + Quote(folder) +
                   " does not; use --itksnap-labels instead of --itksnap-workspace");
}

std::string
Entry(const std::string & key, const std::string & value)
{
  return "<entry key=\"" + key + "\" value=\"" + EscapeXml(value) + "\"/>\n";
}

std::string
Folder(const std::string & key)
{
  return "<folder key=\"" + key + "\">\n";
}

constexpr const char * EndFolder = "</folder>\n";

} // namespace

void
WriteSnapLabels(const Legend & legend, const OutputFile & file)
{
  // ITK-SNAP knows the file by its second line.
  FileWriter writer(file);
  writer.Write("# Written by cudaseg\n"
               "# ITK-SnAP Label Description File\n"
               "# label, red, green, blue, opacity, shown, shown in 3D, name\n"
               "0 0 0 0 0 0 0 \"Clear Label\"\n");
  for (std::uint64_t rank = 0; rank < legend.labels.count; ++rank)
  {
    const std::uint64_t label = legend.labels.LabelIn(rank);
    // The file has no escapes, and a name ends at the next double quote.
    std::string name = OneLine(legend.NameOf(label));
    std::replace(name.begin(), name.end(), '"', '\'');
    writer.Write(FormatNumber(label) + ' ' + JoinNumbers(legend.ColourOf(label), 3, " ") + " 1 1 1 \"" + name + "\"\n");
  }
  writer.Close();
}

SnapWorkspace::SnapWorkspace(const fs::path & name, const fs::path & image, const fs::path & labels)
{
  std::error_code ignored;
  if (image == StandardStream || labels == StandardStream || fs::is_other(image, ignored))
  {
    throw InputError("an ITK-SNAP workspace cannot name a pipe; give files as IN and OUT");
  }
  m_IsSeries = fs::is_directory(image, ignored);
  m_Folder = FullName(name).parent_path();
  m_Image = FullName(m_IsSeries ? FindDicomFile(image) : image);
  m_Labels = FullName(labels);
}

void
SnapWorkspace::Write(const Legend & legend, const Geometry & geometry, const OutputFile & file) const
{
  FileWriter writer(file);
  // If the workspace is found elsewhere than SaveLocation, ITK-SNAP takes the images to have moved with it. The version
  // is that of ITK-SNAP 3.8, by its date.
  writer.Write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<registry>\n" + Entry("SaveLocation", m_Folder.string()) +
               Entry("Version", "20190612") + Folder("Layers") + Folder("Layer[000]") +
               Entry("AbsolutePath", m_Image.string()) + Entry("Role", "MainRole"));
  if (m_IsSeries)
  {
    writer.Write(Folder("IOHints") + Entry("Format", "DICOM Image Series") + EndFolder);
  }
  // ITK-SNAP ignores the names and colours unless these dimensions are those of the image.
  writer.Write(Folder("ProjectMetaData") + Folder("Files") + Folder("Grey") +
               Entry("Dimensions", JoinNumbers(geometry.size, 3, " ")) + EndFolder + EndFolder);
  writer.Write(Folder("IRIS") + Folder("LabelTable") + Entry("NumberOfElements", FormatNumber(legend.labels.count)));
  for (std::uint64_t rank = 0; rank < legend.labels.count; ++rank)
  {
    const std::uint64_t label = legend.labels.LabelIn(rank);
    if (!IsXmlText(legend.NameOf(label)))
    {
      throw InputError("an ITK-SNAP workspace cannot hold the name of marker " + FormatNumber(label) +
                       ", which has a control character or is not UTF-8; rename it");
    }
    writer.Write(Folder("Element[" + FormatNumber(rank) + ']') + Entry("Index", FormatNumber(label)) +
                 Entry("Label", legend.NameOf(label)) + Entry("Color", JoinNumbers(legend.ColourOf(label), 3, " ")) +
                 Entry("Alpha", "255") + Entry("Flags", "1 1") + EndFolder);
  }
  writer.Write(std::string(EndFolder) + EndFolder + EndFolder + EndFolder);
  writer.Write(Folder("Layer[001]") + Entry("AbsolutePath", m_Labels.string()) + Entry("Role", "SegmentationRole") +
               EndFolder + EndFolder + "</registry>\n");
  writer.Close();
}

} // namespace cudaseg::app
