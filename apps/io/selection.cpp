// SPDX-License-Identifier: Apache-2.0
#include "io/selection.h"

#include "common/error.h"
#include "common/text.h"
#include "image/rules.h"
#include "streaming/slabs.h"

namespace cudaseg::app
{

void
RequireOneTimePoint(const ImageReader & reader, const ReadOptions & options, const fs::path & path)
{
  const std::string count = FormatNumber(reader.timePoints);
  if (!options.time && reader.timePoints > 1)
  {
    throw InputError(Quote(path) + " has " + count + " time points; choose one with --time, from 1 to " + count);
  }
  if (options.time && *options.time > reader.timePoints && (reader.timePoints > 1 || !options.isFurtherImage))
  {
    throw InputError("--time is " + FormatNumber(*options.time) + ", but " + Quote(path) + " has only " + count +
                     (reader.timePoints == 1 ? " time point" : " time points") + "; count them from 1");
  }
}

void
ChooseSpacing(ImageReader & reader, const ReadOptions & options, const fs::path & path, Notes & notes)
{
  Geometry & geometry = reader.header.geometry;
  const auto fillSliceSpacing = [&geometry] {
    if (geometry.dimension == 3 && !geometry.hasSliceSpacing)
    {
      geometry.spacing[2] = std::min(geometry.spacing[0], geometry.spacing[1]);
    }
  };
  fillSliceSpacing();
  if (!options.spacing.empty())
  {
    const bool keepsPixel = std::equal(geometry.spacing.begin(), geometry.spacing.begin() + 2, options.spacing.begin());
    if (geometry.geoReference && geometry.geoReference->transform && !keepsPixel)
    {
      throw InputError("--spacing would move " + Quote(path) + " on the map, where its pixel is " +
                       JoinNumbers(geometry.spacing, 2, " x ") + "; leave it out, or correct the file with gdal_edit");
    }
    reader.statedGeometry = geometry;
    std::copy_n(options.spacing.begin(),
                std::min<std::size_t>(options.spacing.size(), geometry.dimension),
                geometry.spacing.begin());
    geometry.hasSliceSpacing = geometry.hasSliceSpacing || options.spacing.size() == 3;
    geometry.spacingIsResolution = false;
    geometry.niftiHeader.clear();
    fillSliceSpacing();
  }
  if (geometry.size[2] > 1 && !geometry.hasSliceSpacing && !options.isFurtherImage && !options.stacksTimePoints)
  {
    notes.push_back(Quote(path) + " gives no slice spacing; taking the pixel's, " + FormatRounded(geometry.spacing[2]) +
                    (geometry.unit ? ' ' + std::string(geometry.unit->symbol) : "") + "; --spacing X,Y,Z sets it");
  }
}

void
ChooseChannels(ImageReader & reader, const ReadOptions & options, const fs::path & path)
{
  if (options.channels.empty() || (options.isFurtherImage && reader.header.ValueBands() == 1))
  {
    return;
  }
  ImageSource source = SourceFor(reader.header, Quote(path));
  source.bandNames = ChannelNames(reader);
  InputOptions wanted;
  wanted.channels = options.channels;
  const BandChoice choice = ChooseBands(source, wanted, {}, Spelling::Command, {});
  reader.bandNames.clear();
  std::transform(choice.stored.begin(),
                 choice.stored.begin() + choice.ValueBands(),
                 std::back_inserter(reader.bandNames),
                 [&](unsigned band) { return source.bandNames[band]; });
  reader.Transform([choice](const Image & slab) {
    Image kept = slab;
    static_cast<BandLayout &>(kept) = choice;
    kept.Allocate();
    const std::size_t bytes = SizeOf(slab.type);
    for (std::size_t i = 0; i < kept.SampleCount(); ++i)
    {
      std::copy_n(slab.Data<char>() + (i / kept.bands * slab.bands + choice.stored[i % kept.bands]) * bytes,
                  bytes,
                  kept.Data<char>() + i * bytes);
    }
    return kept;
  });
}

std::vector<std::string>
ChannelNames(const ImageReader & reader)
{
  std::vector<std::string> names = reader.bandNames;
  std::transform(names.begin(), names.end(), names.begin(), OneLine);
  return cudaseg::ChannelNames(reader.header, names);
}

ImageSource
SourceOfStart(ImageReader & reader, const fs::path & path, const fs::path & scratch)
{
  ImageSource source = SourceFor(reader.header, Quote(path));
  source.bandNames = reader.bandNames;
  std::transform(source.bandNames.begin(), source.bandNames.end(), source.bandNames.begin(), OneLine);
  source.canReadAtWill = true;
  source.read = [&reader, scratch](Context &, const Window & box) {
    if (reader.isPipe)
    {
      reader.Spool(scratch);
    }
    const Geometry & geometry = reader.header.geometry;
    const auto [first, wanted] = LayersOfBox(box);
    const std::size_t count =
      std::min((wanted + reader.granule - 1) / reader.granule * reader.granule, geometry.LayerCount() - first);
    const Image slab = reader.read(first, count);
    return ImagePart{ { slab.samples.get(), ElementTypeOf(slab.type) },
                      BoxOfLayers(geometry, first, count),
                      HostPlace,
                      nullptr,
                      slab.samples };
  };
  return source;
}

} // namespace cudaseg::app
