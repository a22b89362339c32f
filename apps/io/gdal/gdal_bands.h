// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/gdal/gdal_scope.h"
#include "io/pictures/palette.h"

namespace cudaseg::app
{

class StandIn;

/** The name under which GDAL should open a file. That is a stand-in if a side file, or one of the same stem with one of
 * these extensions, has a byte-order mark, which GDAL would misread. */
class GdalSource
{
public:
  GdalSource(const std::filesystem::path &       path,
             std::initializer_list<const char *> texts,
             const std::filesystem::path &       scratch);

  const std::filesystem::path &
  Path() const
  {
    return m_Path;
  }

  /** The text files that were found, by their own names. */
  const std::vector<std::filesystem::path> &
  Texts() const
  {
    return m_Texts;
  }

private:
  std::filesystem::path              m_Path;
  std::vector<std::filesystem::path> m_Texts;
  std::shared_ptr<StandIn>           m_StandIn;
};

/** Everything about a dataset but its samples and its place. */
Image
DescribeBands(GDALDatasetH dataset, const std::filesystem::path & path);

/** The palette of the first band, which is empty if it has none. */
Palette
PaletteOf(GDALDatasetH dataset);

using DatasetOpener = std::function<Dataset(const GdalScope &)>;

/** Reads a 2D image from the dataset `first`, which `open` opens again for each pass. Any alpha band comes last. With
 * `usesMask`, the dataset's own mask clears the alpha, or stands for it. */
ImageReader
ReadBands(Image                         header,
          GDALDatasetH                  first,
          bool                          usesMask,
          DatasetOpener                 open,
          const std::filesystem::path & path,
          const ReadOptions &           options);

} // namespace cudaseg::app
