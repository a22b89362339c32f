// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/output_files.h"
#include "image/image.h"

#include <gdal.h>

namespace cudaseg::app
{

/** Sets GDAL up for TIFF alone (registering every driver is slow), and collects its errors while it lives. From the
 * first one on, GDAL cannot reach the network, whatever a file names. */
class GdalScope
{
public:
  GdalScope();
  ~GdalScope();
  GdalScope(const GdalScope &) = delete;
  GdalScope &
  operator=(const GdalScope &) = delete;

  /** The first error so far; empty if there was none. */
  const std::string &
  Error() const
  {
    return m_Error;
  }

private:
  std::string m_Error;
};

/** Adds the drivers of vectors, and of the rasters that lie in local files. Call it within a GdalScope. */
void
RegisterGdalDrivers();

/** libtiff only warns of a tag that the end of the file cuts off, though it may be the palette or the CRS. GdalScope
 * counts that warning as an error. */
constexpr std::string_view LostTagWarning = "IO error during reading";

struct DatasetCloser
{
  void
  operator()(GDALDatasetH dataset) const
  {
    GDALClose(dataset);
  }
};
using Dataset = std::unique_ptr<void, DatasetCloser>;

/** Closes a dataset that was being written. GDAL does not report that its last buffer did not fit on the disk, so this
 * throws unless the file can still grow. */
void
CloseWritten(Dataset & dataset, const OutputFile & file);

/** A metadata item, or an empty text. */
std::string
Item(GDALMajorObjectH object, const char * name, const char * domain = nullptr);

/** GDAL's name for a type, or GDT_Unknown if this version lacks it. */
GDALDataType
ToGdalType(SampleType type);

} // namespace cudaseg::app
