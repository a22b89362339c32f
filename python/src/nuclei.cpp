// SPDX-License-Identifier: Apache-2.0
#include "bindings.h"
#include "nuclei/painting/painting.h"
#include "nuclei/survey/scale.h"
#include "nuclei/tiles/store.h"
#include "nuclei/tiles/tiles.h"
#include "cudaseg/primitives/crop.h"

namespace cudaseg::python
{
namespace
{
using namespace nuclei;
using Bytes = Vector<uint8_t>;

/** Python gives the pixels, the mask and the probabilities of a box. Those on a device have whole rows. */
using ReadBox = std::function<Arrays(int64_t x, int64_t y, int64_t width, int64_t height)>;

struct Found
{
  std::shared_ptr<const Store> store;
  Nuclei                       nuclei;
  std::string                  note = {}; ///< Why the tiles of a checkpoint were searched again.
};

/** A search, whole or in the steps that Dask shares out. A setting and records travel as bytes. */
struct Search
{
  Where          where;
  NucleusOptions options;
  int64_t        width;
  int64_t        height;
  int64_t        bands;
  bool           hasProbability;
  uint64_t       inputBytes; ///< Of one pixel.
  ReadBox        read;

  Workload
  Searching() const
  {
    return HostWorkload(width * height, cost::Nuclei, inputBytes);
  }

  Workload
  Painting(const Array & labels) const
  {
    return HostWorkload(width * height, cost::Pointwise, labels.type.bytes);
  }

  /** Calls `work(context, source)` without the GIL. */
  template <typename TWork>
  auto
  Run(const Workload & job, const TWork & work) const
  {
    return where.Run(job, [&](Context & context) {
      Inputs        inputs(context);
      NucleusSource source{ width, height, bands, false, hasProbability };
      source.read = [&](const Box & box) -> NucleusPixels {
        inputs.Release();
        Arrays arrays = read(box.x, box.y, box.width, box.height);
        for (std::optional<Array> & array : arrays)
        {
          if (array && array->place == context.GetPlace() && context.OnDevice() && box.width < width)
          {
            const int64_t pixelBytes = array->Bytes() / (width * box.height);
            const auto    cropped = std::make_shared<Buffer<char>>(context, box.Count() * pixelBytes);
            Crop(context,
                 array->data,
                 cropped->Data(),
                 pixelBytes,
                 { { width, box.height }, { box.x }, { box.width, box.height } });
            array = { cropped, cropped->Data(), array->type, array->place, {} };
          }
        }
        inputs.Hold(arrays);
        return { inputs[0].Get(), inputs[1].As<uint8_t>(), inputs[2].As<float>() };
      };
      CheckNuclei(options, source);
      return work(context, source);
    });
  }

  static Setting
  SettingIn(const Bytes & bytes)
  {
    static_assert(std::is_trivially_copyable_v<Setting>);
    return bytes.size() == sizeof(Setting)
             ? FromNumpy<Setting>(bytes).front()
             : throw Error(ErrorKind::InvalidInput, "the workers have another version of cudaseg");
  }

  /** The progress that Python is given covers this step, and not the painting that follows. */
  Found
  Find(uint64_t budget, uint64_t pixelBytes, const std::string & scratch, const std::string & checkpoint)
  {
    std::string note;
    const auto  keepNote = [&](const std::string & text) { note = text; };
    Found       found = Run(Searching(), [&](Context & context, NucleusSource & source) {
      source.largestRead = LargestReadWithin(budget, source, options, pixelBytes);
      return Found{ {}, FindNuclei(context, source, options, { scratch, checkpoint, {}, keepNote }) };
    });
    found.note = std::move(note);
    where.progress = nullptr;
    return found;
  }

  void
  Paint(const Found & found, int64_t first, int64_t end, const Array & labels) const
  {
    Run(Painting(labels), [&](Context & context, const NucleusSource & source) {
      Output output(context, labels, (end - first) * width);
      found.nuclei.Paint(context, source, { 0, first, width, end - first }, output.Get());
      output.Finish();
    });
  }

  std::pair<nb::object, size_t>
  ChooseSettingBytes() const
  {
    const Setting setting = Run(Searching(), [&](Context & context, const NucleusSource & source) {
      return ChooseSetting(context, source, options);
    });
    return { ToNumpy<uint8_t>(std::vector{ setting }), TilesOf(setting.grid).size() };
  }

  nb::object
  Tile(const Bytes & bytes, size_t index) const
  {
    const Setting setting = SettingIn(bytes);
    return ToNumpy<uint8_t>(Run(Searching(), [&](Context & context, const NucleusSource & source) {
      return SearchTile(context, source, setting, TilesOf(setting.grid).at(index));
    }));
  }

  Found
  Join(const Bytes & setting, const std::function<Bytes()> & nextTile, const std::string & scratch) const
  {
    const auto store = Run(Searching(), [&](Context & context, const NucleusSource & source) {
      return JoinTiles(
        context, source, SettingIn(setting).grid, [&](const Box &) { return FromNumpy<Record>(nextTile()); }, scratch);
    });
    return { store, { store, options.pixelSize } };
  }

  void
  PaintRecords(const Bytes &                  setting,
               const Bytes &                  records,
               uint64_t                       firstLabel,
               const std::array<int64_t, 4> & box,
               const Array &                  labels) const
  {
    Run(Painting(labels), [&](Context & context, const NucleusSource & source) {
      Output output(context, labels, box[2] * box[3]);
      nuclei::Paint(context,
                    source,
                    SettingIn(setting).grid,
                    { box[0], box[1], box[2], box[3] },
                    FromNumpy<Record>(records),
                    firstLabel,
                    output.Get());
      output.Finish();
    });
  }
};

/** For each nucleus: centre, radii, angle, area, pixels, score, stain, whether it is cut, and the outline. */
nb::object
Rows(const Found & found)
{
  constexpr uint64_t   Batch = 4096;
  std::vector<Nucleus> batch;
  return RowsOf(found.nuclei.Count(), [&](uint64_t label, const auto & put) {
    if (label % Batch == 1)
    {
      batch = found.nuclei.Read(label, std::min(Batch, found.nuclei.Count() + 1 - label));
    }
    const Nucleus & n = batch[(label - 1) % Batch];
    put(n.centre[0], n.centre[1], n.majorRadius, n.minorRadius, n.angle, n.area, n.pixels, n.score, n.stain, n.isCut);
    for (const auto & [x, y] : n.outline)
    {
      put(x, y);
    }
  });
}

/** Of a joined search: the records that reach into some rows, and the label of the first. */
std::pair<nb::object, uint64_t>
RecordsAround(const Found & found, int64_t top, int64_t bottom)
{
  const auto [first, end] = found.store->Around(top, bottom);
  return { ToNumpy<uint8_t>(found.store->Read(first, end - first)), first + 1 };
}
} // namespace

void
BindNuclei(nb::module_ & module)
{
  BindChoice(module, "Stain", { Stain::HE, Stain::Fluorescence });
  BindChoice(module, "NucleusEnergy", { NucleusEnergy::Combined, NucleusEnergy::Border });
  module.def("is_plausible_pixel", IsPlausiblePixel);
  nb::class_<NucleusOptions>(module, "NucleusOptions")
    .def(nb::init<>())
    .def_rw("stain", &NucleusOptions::stain)
    .def_rw("energy", &NucleusOptions::energy)
    .def_rw("mpp", &NucleusOptions::pixelSize)
    .def_rw("min_radius", &NucleusOptions::minimumRadius)
    .def_rw("max_radius", &NucleusOptions::maximumRadius)
    .def_rw("sensitivity", &NucleusOptions::sensitivity)
    .def_rw("seed", &NucleusOptions::seed);
  nb::class_<Found>(module, "Nuclei")
    .def_prop_ro("count", [](const Found & found) { return found.nuclei.Count(); })
    .def_ro("note", &Found::note)
    .def("rows", Rows)
    .def("records_around", RecordsAround);
  nb::class_<Search>(module, "NucleusSearch")
    .def(nb::init<Where, NucleusOptions, int64_t, int64_t, int64_t, bool, uint64_t, ReadBox>())
    .def("find", &Search::Find)
    .def("paint", &Search::Paint)
    .def("survey", &Search::ChooseSettingBytes)
    .def("tile", &Search::Tile)
    .def("join", &Search::Join)
    .def("paint_records", &Search::PaintRecords);
}
} // namespace cudaseg::python
