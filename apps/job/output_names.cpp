// SPDX-License-Identifier: Apache-2.0
#include "job/output_names.h"

#include "common/error.h"
#include "io/formats.h"
#include "outputs/slicer_segments.h"

namespace cudaseg::app
{

std::filesystem::path
WithSuffix(const std::filesystem::path & name, const std::string & suffix)
{
  if (name.empty() || suffix.empty())
  {
    return name;
  }
  if (name == StandardStream)
  {
    throw InputError("several results cannot share standard output; name a file");
  }
  // Each set of slices needs a folder of its own.
  if (name.filename().string().find("###") != std::string::npos && name.has_parent_path())
  {
    const auto folder = name.parent_path();
    const bool isNamed = folder.filename() != "." && folder.filename() != "..";
    return isNamed ? std::filesystem::path(folder.string() + suffix) / name.filename() : name;
  }
  const bool        isDouble = HasExtension(name, ".gz") || IsSlicerSegmentation(name);
  const auto        plain = isDouble ? name.stem() : name.filename();
  const std::string extension = plain.extension().string() + (isDouble ? name.extension().string() : "");
  return name.parent_path() / (plain.stem().string() + suffix + extension);
}

void
DeclarePicture(const std::filesystem::path & name, const std::string & role, OutputFiles & files)
{
  if (name.empty())
  {
    return;
  }
  if (!HasExtension(name, ".png"))
  {
    throw InputError(role + " writes PNG, but was given " + Quote(name) + "; end the name in .png");
  }
  files.Declare(name, role);
}

} // namespace cudaseg::app
