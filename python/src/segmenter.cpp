// SPDX-License-Identifier: Apache-2.0
// What all filters share: their options, their sources, running them, and their tables.

#include "bindings.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

#include <cstring>
#include <numeric>

namespace cudaseg::python
{
namespace
{
using Triple = std::array<int64_t, 3>;

/** Python gives the box with this corner and size, each in the order x, y, z, and perhaps where it is present. */
using ReadBox = std::function<std::pair<Array, std::optional<Array>>(Triple, Triple)>;

void
ReadThrough(ImageSource & source, const ReadBox & read)
{
  source.read = [read, bands = source.bands](Context &, const Window & box) {
    const auto arrays = std::make_shared<std::pair<Array, std::optional<Array>>>(
      read({ box.corner.x, box.corner.y, box.corner.z }, { box.size.nx, box.size.ny, box.size.nz }));
    const auto & [values, present] = *arrays;
    if (values.Count() != box.size.Count() * bands || (present && present->Bytes() != box.size.Count()))
    {
      throw Error(ErrorKind::InvalidInput, "a slice of an array does not have the shape that was asked for");
    }
    return ImagePart{ { values.data, values.type },
                      box,
                      values.place,
                      present ? static_cast<const uint8_t *>(present->data) : nullptr,
                      arrays };
  };
}

void
Lend(ImageSource & source, const Array & array)
{
  source.read = [array, shape = source.shape](Context &, const Window &) {
    return ImagePart{ { array.data, array.type }, WholeOf(shape), array.place };
  };
}

OptionList
AllOptions(Segmenter & segmenter)
{
  OptionList list = segmenter.ListOptions();
  segmenter.inputOptions.AddTo(list);
  return list;
}

/** `images` names the further images that will be given. */
void
SetOptions(Segmenter &                                segmenter,
           const std::map<std::string, OptionValue> & values,
           const std::vector<std::string> &           images)
{
  OptionList list = AllOptions(segmenter);
  for (const auto & [name, value] : values)
  {
    list.Set(name, value);
  }
  for (Option & option : list)
  {
    option.isGiven = option.isGiven || std::count(images.begin(), images.end(), option.name) > 0;
  }
  list.Check();
}

/** The engine's progress also lets Python raise KeyboardInterrupt. */
void
SetProgress(RunSettings & settings, const std::function<void(double)> & progress)
{
  using Clock = std::chrono::steady_clock;
  // Taking the GIL may wait for another thread, so it is seldom done.
  settings.progress = [progress, last = Clock::now()](double fraction) mutable {
    if (Clock::now() - last >= std::chrono::milliseconds(20))
    {
      const nb::gil_scoped_acquire acquire;
      if (PyErr_CheckSignals() != 0)
      {
        throw nb::python_error();
      }
      progress(fraction);
      last = Clock::now();
    }
    return true;
  };
}

/** `take(result, first, end)` gives room for some slices of a volume, or rows of a single slice. */
void
Segment(Segmenter & segmenter, const std::function<Array(size_t, int64_t, int64_t)> & take)
{
  segmenter.Segment([&](size_t result, const Window & box, Place) {
    const int64_t first = box.whole.nz > 1 ? box.corner.z : box.corner.y;
    const Array   room = take(result, first, first + (box.whole.nz > 1 ? box.size.nz : box.size.ny));
    if (room.Bytes() != box.size.Count() * segmenter.settings.labelType.bytes)
    {
      throw Error(ErrorKind::InvalidInput, "the array for the labels has another size than the image");
    }
    return LabelRoom{ room.data, room.place };
  });
}

/** What Python needs to know of an option. */
struct Keyword
{
  std::string name;
  std::string type; ///< Of one value: bool, int, float, str or image.
  bool        isList;
  OptionValue initial;
  std::string help;
  Option      option; ///< What a panel needs to know. It has no functions, since they would outlive their variables.
};

std::vector<Keyword>
KeywordsOf(Segmenter & segmenter)
{
  using Kind = Option::Kind;
  std::vector<Keyword> keywords;
  for (const Option & option : AllOptions(segmenter))
  {
    Option described = option;
    described.get = nullptr;
    described.set = nullptr;

    const Kind  kind = option.kind;
    const bool  isPerAxis = option.name == "sigma"; // Python takes it in the order of the array's axes.
    std::string help = option.help + (isPerAxis                                      ? ", in the order of `spacing`"
                                      : option.form.empty() || kind != Kind::Numbers ? ""
                                                                                     : ": " + option.form);
    for (const std::string & choice : option.choices)
    {
      help += (choice == option.choices.front() ? ". One of \"" : ", \"") + choice + '"';
    }
    const bool isAutomatic = kind == Kind::Number && (option.zeroIsUnset || !option.defaultHelp.empty());
    keywords.push_back({ option.name,
                         option.role                                     ? "image"
                         : kind == Kind::Flag                            ? "bool"
                         : kind == Kind::Integer                         ? "int"
                         : kind == Kind::Number || kind == Kind::Numbers ? "float"
                                                                         : "str",
                         kind == Kind::Numbers || kind == Kind::Names,
                         option.get && !isAutomatic ? option.get() : OptionValue(),
                         help + (option.defaultHelp.empty() ? "." : ". Default: " + option.defaultHelp + '.'),
                         std::move(described) });
  }
  return keywords;
}

/** Room for a column. A long one comes from the pool, whose huge pages make the first writes several times faster.
 * Short ones do not, because they would push more useful blocks out of its cache. */
class ColumnCells
{
public:
  explicit ColumnCells(uint64_t cells)
    : m_Long(HostPlace, cells >= LongColumn ? cells * sizeof(Table::Cell) : 0)
    , m_Short(cells >= LongColumn ? 0 : cells + 1) // NumPy takes no null pointer.
  {}

  Table::Cell *
  Data()
  {
    return m_Short.empty() ? static_cast<Table::Cell *>(m_Long.Data()) : m_Short.data();
  }

private:
  static constexpr uint64_t LongColumn = 1 << 16;

  Block                    m_Long;
  std::vector<Table::Cell> m_Short;
};
} // namespace

nb::dict
ToColumns(const Table & table)
{
  constexpr uint64_t                        BatchRows = 1024;
  std::vector<std::unique_ptr<ColumnCells>> rooms;
  std::vector<uint64_t>                     usedBits(table.columns.size());
  {
    const nb::gil_scoped_release release;
    for (const Table::Column & column : table.columns)
    {
      rooms.push_back(std::make_unique<ColumnCells>(table.rows * column.width));
    }
    for (uint64_t first = 0; first < table.rows; first += BatchRows)
    {
      const Table::Batch batch = table.read(first, std::min(BatchRows, table.rows - first));
      for (size_t i = 0; i < batch.size(); ++i)
      {
        std::copy(batch[i].begin(), batch[i].end(), rooms[i]->Data() + first * table.columns[i].width);
        usedBits[i] =
          std::accumulate(batch[i].begin(), batch[i].end(), usedBits[i], [](uint64_t bits, Table::Cell cell) {
            return bits | cell.whole;
          });
      }
    }
  }
  nb::dict columns;
  for (size_t i = 0; i < rooms.size(); ++i)
  {
    const auto & [name, type, width, texts] = table.columns[i];
    const nb::capsule owner(rooms[i].get(), [](void * room) noexcept { delete static_cast<ColumnCells *>(room); });
    void * const      data = rooms[i].release()->Data();
    const size_t      cells = table.rows * width;
    const nb::object flat = type == Table::Column::Type::Real ? nb::object(Numpy<double>(data, { cells }, owner).cast())
                            : usedBits[i] <= INT64_MAX ? nb::object(Numpy<int64_t>(data, { cells }, owner).cast())
                                                       : nb::object(Numpy<uint64_t>(data, { cells }, owner).cast());
    // Outlines become an array of arrays, which is a column that pandas takes.
    columns[name.c_str()] =
      width > 1
        ? nb::module_::import_("numpy").attr("fromiter")(flat.attr("reshape")(-1, width / 2, 2), "object", table.rows)
      : texts ? nb::object(nb::module_::import_("numpy").attr("array")(*texts, "object")[flat])
      : type == Table::Column::Type::Flag ? flat.attr("astype")("bool")
                                          : flat;
  }
  return columns;
}

void
BindSegmenter(nb::module_ & module)
{
  nb::class_<Keyword>(module, "Keyword")
    .def_ro("name", &Keyword::name)
    .def_ro("type", &Keyword::type)
    .def_ro("is_list", &Keyword::isList)
    .def_ro("initial", &Keyword::initial)
    .def_ro("help", &Keyword::help)
    .def_prop_ro("summary", [](const Keyword & keyword) { return keyword.option.help; })
    .def_prop_ro("default_help", [](const Keyword & keyword) { return keyword.option.defaultHelp; })
    .def_prop_ro("form", [](const Keyword & keyword) { return keyword.option.form; })
    .def_prop_ro("label", [](const Keyword & keyword) { return keyword.option.label; })
    .def_prop_ro("choices", [](const Keyword & keyword) { return keyword.option.choices; })
    .def_prop_ro("excludes", [](const Keyword & keyword) { return keyword.option.excludes; })
    .def_prop_ro("needs", [](const Keyword & keyword) { return keyword.option.needs; })
    .def_prop_ro("least", [](const Keyword & keyword) { return keyword.option.least; })
    .def_prop_ro("most", [](const Keyword & keyword) { return keyword.option.most; })
    .def_prop_ro("range", [](const Keyword & keyword) { return keyword.option.DescribeRange(); })
    .def_prop_ro("is_in_panel", [](const Keyword & keyword) { return keyword.option.panel != Option::Panel::None; })
    .def_prop_ro("is_advanced", [](const Keyword & keyword) { return keyword.option.panel == Option::Panel::Advanced; })
    .def_prop_ro("is_one_in_panel", [](const Keyword & keyword) { return keyword.option.isOneInPanel; });

  nb::class_<ImageSource>(module, "Source")
    .def(
      "__init__",
      [](ImageSource * self, const std::string & name, const Triple & size, const std::string & type, unsigned bands) {
        new (self) ImageSource();
        self->name = name;
        self->shape = { size[0], size[1], size[2] };
        self->type = TypeNamed(type);
        self->bands = bands;
      })
    .def("place",
         [](ImageSource &                  source,
            unsigned                       dimension,
            const Vector3 &                spacing,
            const Vector3 &                origin,
            const std::array<Vector3, 3> & axes) { source.placement = { dimension, spacing, origin, axes }; })
    .def("set_ground",
         [](ImageSource & source, const std::string & kind, double unit, double radius, double flattening) {
           source.placement.ground = { kind == "geographic"     ? Ground::Kind::Geographic
                                       : kind == "web mercator" ? Ground::Kind::WebMercator
                                                                : Ground::Kind::Plane,
                                       unit,
                                       radius,
                                       flattening };
         })
    .def("scale_band",
         [](ImageSource & source, double factor, double offset) { source.scales.push_back({ factor, offset }); })
    .def("lend", Lend)
    .def("read_through", ReadThrough)
    .def_rw("is_rgb", &ImageSource::isRgb)
    .def_rw("has_alpha", &ImageSource::hasAlpha)
    .def_rw("are_channels", &ImageSource::areChannels)
    .def_rw("band_names", &ImageSource::bandNames)
    .def_rw("no_data", &ImageSource::noData, nb::arg().none())
    .def_rw("micrometres_per_unit", &ImageSource::micrometresPerUnit)
    .def_rw("held_bytes", &ImageSource::heldBytes)
    .def_rw("has_presence", &ImageSource::hasPresence);

  nb::class_<RunSettings>(module, "Settings")
    .def(
      "choose",
      [](RunSettings & settings, const std::optional<std::string> & backend, const std::string & labelType) {
        settings.backend = backend ? ParseBackend(*backend) : GetDefaultBackend();
        settings.labelType = TypeNamed(labelType);
      },
      nb::arg().none(),
      nb::arg())
    .def("use_device",
         [](RunSettings & settings, int device) {
           settings.device = device;
           settings.backend = settings.backend == Backend::Cpu ? Backend::Auto : settings.backend;
         })
    .def("report_to", SetProgress)
    .def("note_to", [](RunSettings & settings, NoteTaker note) { settings.note = std::move(note); })
    .def("warn_to", [](RunSettings & settings, NoteTaker warn) { settings.warn = std::move(warn); })
    .def_rw("threads", &RunSettings::threads)
    .def_rw("tasks_at_once", &RunSettings::tasksAtOnce)
    .def_rw("memory", &RunSettings::memoryBudget)
    .def_rw("scratch", &RunSettings::scratchDirectory)
    .def_rw("measures", &RunSettings::measures)
    .def_rw("sink_allocates", &RunSettings::sinkAllocates);

  nb::class_<Segmenter>(module, "Segmenter")
    .def_ro("settings", &Segmenter::settings)
    .def_prop_ro("results", &Segmenter::Results)
    .def_prop_ro("has_alpha", [](const Segmenter & segmenter) { return segmenter.Bands().hasAlpha; })
    .def("keywords", KeywordsOf)
    .def("set_options", SetOptions)
    .def("set_inputs", &Segmenter::SetInputs, WithoutGil())
    .def("segment", Segment, WithoutGil())
    .def(
      "run", [](Segmenter & segmenter) { segmenter.Run(); }, WithoutGil())
    .def(
      "table",
      [](Segmenter & segmenter, size_t result) {
        return ToColumns(RunStep(segmenter, [&](Context & context) { return segmenter.GetTable(context, result); }));
      },
      nb::sig("def table(self, result: int, /) -> dict[str, typing.Any]"));
}
} // namespace cudaseg::python
