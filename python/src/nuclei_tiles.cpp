// SPDX-License-Identifier: Apache-2.0
// The steps of the search for nuclei that Dask shares out. A setting and records travel between them as bytes.

#include "bindings.h"

#include "cudaseg/nuclei/segmenter.h"
#include "nuclei/cells/cells.h"
#include "nuclei/painting/painting.h"
#include "nuclei/survey/scale.h"
#include "nuclei/tiles/store.h"
#include "nuclei/tiles/tiles.h"

namespace cudaseg::python
{
namespace
{
using namespace nuclei;
using Bytes = Vector<uint8_t>;

/** The nuclei of all tiles. */
struct Joined
{
  std::shared_ptr<const Store> store;
  Expansion                    expansion;
};

Setting
SettingIn(const Bytes & bytes)
{
  static_assert(std::is_trivially_copyable_v<Setting>);
  return bytes.size() == sizeof(Setting)
           ? FromNumpy<Setting>(bytes).front()
           : throw Error(ErrorKind::InvalidInput, "the workers have another version of cudaseg");
}

/** Returns the setting and the number of tiles. */
auto
Survey(NucleiSegmenter & search)
{
  const auto setting = RunStep(search, [&](Context & context) {
    search.CheckPixels(context);
    return std::vector{ ChooseSetting(context, search.Tiles(context), search.Detection()) };
  });
  return std::pair(ToNumpy<uint8_t>(setting), TilesOf(setting.front().grid).size());
}

auto
Tile(NucleiSegmenter & search, const Bytes & bytes, size_t index)
{
  const Setting setting = SettingIn(bytes);
  return ToNumpy<uint8_t>(RunStep(search, [&](Context & context) {
    return SearchTile(context, search.Tiles(context), setting, TilesOf(setting.grid).at(index));
  }));
}

Expansion
ExpansionOf(const NucleiSegmenter & search)
{
  return { search.options.expansion, search.Detection().pixelSize };
}

/** The segmenter then has the nuclei, as after a run. */
Joined
Join(NucleiSegmenter & search, const Bytes & setting, const std::function<Bytes()> & nextTile)
{
  const auto store = RunStep(search, [&](Context & context) {
    const std::shared_ptr<const Store> joined = JoinTiles(
      context,
      search.Tiles(context),
      SettingIn(setting),
      [&](const Box &) { return FromNumpy<Record>(nextTile()); },
      search.settings.scratchDirectory);
    search.Adopt(context, { joined, search.Detection() });
    return joined;
  });
  return { store, ExpansionOf(search) };
}

void
PaintRecords(NucleiSegmenter &              search,
             const Bytes &                  setting,
             const Bytes &                  records,
             uint64_t                       firstLabel,
             const std::array<int64_t, 4> & box,
             const Array &                  labels)
{
  RunStep(search, [&](Context & context) {
    return PaintInto(context, labels, box[2] * box[3], [&](Pixels pixels) {
      const Grid grid = SettingIn(setting).grid;
      const Box  part{ box[0], box[1], box[2], box[3] };
      const auto near = FromNumpy<Record>(records);
      search.options.expansion > 0
        ? PaintCells(context, search.Tiles(context), grid, ExpansionOf(search), part, near, firstLabel, pixels)
        : Paint(context, search.Tiles(context), grid, part, near, firstLabel, pixels);
    });
  });
}

/** The records whose labels reach into some rows, and the label of the first. */
auto
RecordsAround(const Joined & joined, int64_t top, int64_t bottom)
{
  RecordsOfRows near(*joined.store, joined.expansion, top, bottom);
  return std::pair(ToNumpy<uint8_t>(std::move(near.records)), near.firstLabel);
}
} // namespace

void
BindNucleiTiles(nb::module_ & module)
{
  nb::class_<Joined>(module, "JoinedNuclei")
    .def_prop_ro("count", [](const Joined & joined) { return joined.store->Count(); })
    .def("records_around", RecordsAround);
  nb::class_<NucleiSegmenter, Segmenter>(module, "Nuclei")
    .def(nb::init<>())
    .def("keep_checkpoint",
         [](NucleiSegmenter & search, const std::string & path) { search.options.checkpoint = path; })
    .def("survey", Survey)
    .def("tile", Tile)
    .def("join", Join)
    .def("paint_records", PaintRecords);
}
} // namespace cudaseg::python
