// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/gdal_caches.h"

#include "common/error.h"
#include "common/text.h"
#include "io/tiff/tiff_file.h"

#include <cpl_error.h>
#include <cpl_minixml.h>
#include <tiffio.h>

#include <array>

namespace cudaseg::app
{
namespace
{
namespace fs = std::filesystem;

/** Whether every element among a node and its later siblings is a statistic, or holds only statistics. */
bool
AreStatistics(const CPLXMLNode * first, unsigned depth)
{
  constexpr std::array<std::string_view, 3> Containers{ "PAMDataset", "PAMRasterBand", "Metadata" };
  for (const CPLXMLNode * node = first; node != nullptr; node = node->psNext)
  {
    const std::string_view name = node->pszValue;
    const bool isStatistic = name == "Histograms" || StartsWith(CPLGetXMLValue(node, "key", ""), "STATISTICS_");
    const bool isContainer = depth < Containers.size() && name == Containers.at(depth);
    if (node->eType != CXT_Attribute && !isStatistic && !(isContainer && AreStatistics(node->psChild, depth + 1)))
    {
      return false;
    }
  }
  return true;
}

bool
HoldsOnlyStatistics(const fs::path & file)
{
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  const CPLXMLTreeCloser      tree(CPLParseXMLFile(fs::absolute(file).c_str()));
  return tree && AreStatistics(tree.get(), 0);
}

bool
HoldsOverviews(const fs::path & file)
{
  try
  {
    const TiffFile tiff(file);
    std::uint32_t  kind = 0;
    return TIFFGetField(tiff.Get(), TIFFTAG_SUBFILETYPE, &kind) != 0 && kind == FILETYPE_REDUCEDIMAGE;
  }
  catch (const InputError &)
  {
    return false;
  }
}

} // namespace

bool
IsGdalCache(const fs::path & file)
{
  return file.extension() == ".xml" ? HoldsOnlyStatistics(file) : file.extension() == ".ovr" && HoldsOverviews(file);
}

} // namespace cudaseg::app
