// SPDX-License-Identifier: Apache-2.0
// The steps of the search for nuclei that Dask shares out. A setting and records travel between them as bytes.

#include "bindings.h"

#include "cudaseg/nuclei/segmenter.h"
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
  Nuclei                       nuclei;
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

Joined
Join(NucleiSegmenter & search, const Bytes & setting, const std::function<Bytes()> & nextTile)
{
  const auto store = RunStep(search, [&](Context & context) {
    return JoinTiles(
      context,
      search.Tiles(context),
      SettingIn(setting),
      [&](const Box &) { return FromNumpy<Record>(nextTile()); },
      search.settings.scratchDirectory);
  });
  return { store, { store, search.Detection() } };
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
      Paint(context,
            search.Tiles(context),
            SettingIn(setting).grid,
            { box[0], box[1], box[2], box[3] },
            FromNumpy<Record>(records),
            firstLabel,
            pixels);
    });
  });
}

/** The records that reach into some rows, and the label of the first. */
auto
RecordsAround(const Joined & joined, int64_t top, int64_t bottom)
{
  const auto [first, end] = joined.store->Around(top, bottom);
  return std::pair(ToNumpy<uint8_t>(joined.store->Read(first, end - first)), first + 1);
}
} // namespace

void
BindNucleiTiles(nb::module_ & module)
{
  nb::class_<Joined>(module, "JoinedNuclei")
    .def_prop_ro("count", [](const Joined & joined) { return joined.nuclei.Count(); })
    .def(
      "table",
      [](const Joined & joined) { return ToColumns(NucleusTable(joined.nuclei)); },
      nb::sig("def table(self) -> dict[str, typing.Any]"))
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
