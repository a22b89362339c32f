// SPDX-License-Identifier: Apache-2.0
#include "io/vector_file.h"

#include "common/text.h"
#include "io/formats.h"
#include "io/gdal/gdal_plugin.h"
#include "streaming/slabs.h"

#include "cudaseg/runtime/context.h"

namespace cudaseg::app
{
namespace
{
VectorFeatures
Read(const VectorName &                   name,
     [[maybe_unused]] const Geometry &    image,
     [[maybe_unused]] const std::string & idField,
     [[maybe_unused]] Notes &             notes)
{
#if CUDASEG_WITH_GDAL
  return Gdal().readVectorFeatures(name, image, idField, notes);
#else
  throw InputError("this build is without GDAL, so it cannot read " + Quote(name.file) + "; give an image instead");
#endif
}

bool
HoldsOnlyFeatures(const fs::path & geoPackage)
{
  const auto [hasRaster, layers] = Gdal().listGeoPackage(geoPackage);
  return !hasRaster && !layers.empty();
}
} // namespace

std::optional<VectorName>
AsVectorName(const fs::path & path)
{
  constexpr std::string_view BeforeLayer = ".gpkg:";
  std::error_code            ignored;
  if (const std::size_t at = ToLower(path.string()).find(BeforeLayer);
      at != std::string::npos && !fs::exists(path, ignored))
  {
    const std::size_t layer = at + BeforeLayer.size();
    return VectorName{ path.string().substr(0, layer - 1), path.string().substr(layer) };
  }
  const bool isVector = HasAnyExtension(path, GeoJsonText.endings) ||
                        HasAnyExtension(path, { ".shp", ".shp.zip", ".fgb" }) ||
                        (CUDASEG_WITH_GDAL && HasExtension(path, ".gpkg") && HoldsOnlyFeatures(path));
  return isVector ? std::optional(VectorName{ path, "" }) : std::nullopt;
}

Annotations
ReadAnnotations(const VectorName & name, const Geometry & image, Notes & notes)
{
  VectorFeatures          read = Read(name, image, "", notes);
  std::vector<Annotation> regions;
  regions.reserve(read.names.size());
  for (std::size_t i = 0; i < read.names.size(); ++i)
  {
    regions.push_back({ read.names[i][0], read.names[i][1], std::move(read.layer.features[i]) });
  }
  return { std::move(regions), image.GetShape(), read.layer.name };
}

ImageReader
OpenVectorFile(const VectorName & name, const Geometry & image, const std::string & idField, Notes & notes)
{
  const PolygonLayer layer = Read(name, image, idField, notes).layer;
  const ImageSource  drawn = layer.Draw(image.GetShape());
  if (const PolygonLayer::Attribute * ids = layer.Ids(); idField.empty() && ids != nullptr)
  {
    notes.push_back("the ids of " + layer.name +
                    (ids->name == "fid" ? " are its features' own numbers" : " are its attribute " + Quote(ids->name)));
  }
  ImageReader reader;
  reader.header = MakeHeader(image, SampleType::UInt32);
  reader.ids = drawn.ids;
  reader.usesLibrary = false;
  reader.read = [drawn, header = reader.header](std::size_t first, std::size_t count) {
    Context         host({ Backend::Cpu, 1 });
    const ImagePart part = drawn.read(host, BoxOfLayers(header.geometry, first, count));
    Image           slab = header.MakeSlab(0);
    slab.geometry.size[2] = count;
    slab.samples = { std::const_pointer_cast<void>(part.owner), const_cast<void *>(part.pixels.Data()) };
    return slab;
  };
  return reader;
}
} // namespace cudaseg::app
