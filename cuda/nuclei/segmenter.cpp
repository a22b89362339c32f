// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/nuclei/segmenter.h"

#include "cudaseg/runtime/costs.h"
#include "nuclei/map/held_source.h"
#include "nuclei/map/map.h"
#include "nuclei/cells/channel_means.h"
#include "nuclei/probability.h"
#include "segmenter/input/input_reader.h"
#include "segmenter/table_builder.h"

#include <cmath>

namespace cudaseg
{
OptionList
NucleiSegmenter::ListOptions()
{
  NucleusOptions & detection = options.detection;
  OptionList       list;
  list.Add("mpp", options.pixelWidth, "The width of a pixel in micrometres")
    .Default("from the image's spacing")
    .Form("MICRONS")
    .Label("Micrometres a pixel (mpp)");
  list
    .AddChoice("stain",
               detection.stain,
               { Stain::HE, Stain::HDab, Stain::Fluorescence },
               "H&E, haematoxylin with DAB, or bright nuclei on a dark ground")
    .Itk("Stain");
  list.Add("sensitivity", detection.sensitivity, "Higher values find fainter nuclei, and also more false ones")
    .Range(0, 1)
    .Itk("Sensitivity");
  list
    .Add(
      "dab_threshold", detection.dabThreshold, "For hdab, the optical density of DAB from which a nucleus is positive")
    .Range(0, 2)
    .Label("DAB threshold")
    .Itk("DabThreshold");
  list.Add("min_radius", detection.minimumRadius, "The least semi-axis of a nucleus, in micrometres")
    .Default("0.8 for tissue; 1.6 pixels or more for fluorescence")
    .Form("MICRONS")
    .Label("Min radius (micrometres)")
    .Itk("MinimumRadius");
  list.Add("max_radius", detection.maximumRadius, "The greatest semi-axis of a nucleus, in micrometres")
    .Default("10 for tissue; 80 pixels or more for fluorescence")
    .Form("MICRONS")
    .Label("Max radius (micrometres)")
    .Itk("MaximumRadius");
  list.Add("expand", options.expansion, "Label cells: grow each nucleus by this distance, up to its neighbours")
    .Default("0, which labels the nuclei")
    .Form("MICRONS")
    .Label("Expand (micrometres)")
    .Itk("Expansion");
  list
    .AddChoice("energy",
               detection.energy,
               { NucleusEnergy::Combined, NucleusEnergy::Border },
               "How ellipses are rated; border is the paper's")
    .Advanced()
    .Itk("Energy");
  list
    .AddImage(
      "probability", ImageRole::Probability, "Rate ellipses by this image of the chance of a nucleus, not by the stain")
    .Advanced();
  list.Add("probability_max", options.probabilityMaximum, "The value in `probability` that stands for certainty")
    .Positive()
    .Default("255 for uint8, 65535 for uint16, and otherwise 1")
    .Needs("probability")
    .Advanced()
    .Itk("ProbabilityMaximum");
  list.Add("seed", detection.seed, "The seed of the random numbers").Advanced().Itk("Seed");
  return list;
}

Table
NucleusTable(const Nuclei & nuclei)
{
  constexpr double      Degree = 0.017453292519943295;
  const std::string     unit = nuclei.HasPixelSize() ? "um" : "px";
  TableBuilder<Nucleus> builder;
  builder.Add("label", [](const Nucleus & nucleus) { return nucleus.label; });
  builder.Add("x_px", [](const Nucleus & nucleus) { return nucleus.centre[0]; });
  builder.Add("y_px", [](const Nucleus & nucleus) { return nucleus.centre[1]; });
  builder.Add("major_axis_" + unit, [](const Nucleus & nucleus) { return 2 * nucleus.majorRadius; });
  builder.Add("minor_axis_" + unit, [](const Nucleus & nucleus) { return 2 * nucleus.minorRadius; });
  builder.Add("angle_deg", [](const Nucleus & nucleus) { return nucleus.angle / Degree; });
  builder.Add("area_" + unit + '2', [](const Nucleus & nucleus) { return nucleus.area; });
  builder.Add("pixels", [](const Nucleus & nucleus) { return nucleus.pixels; });
  builder.Add("score", [](const Nucleus & nucleus) { return nucleus.score; });
  builder.Add("stain", [](const Nucleus & nucleus) { return nucleus.stain; });
  if (nuclei.HasDab())
  {
    builder.Add("dab", [](const Nucleus & nucleus) { return nucleus.dab; });
    builder.Add("positive", [](const Nucleus & nucleus) { return nucleus.isPositive; });
  }
  builder.Add("cut_by_edge", [](const Nucleus & nucleus) { return nucleus.isCut; });
  builder.Add("outline", [](const Nucleus & nucleus) { return nucleus.outline; });
  Table table = builder.BuildFromBatches(
    nuclei.Count(), [nuclei](uint64_t first, uint64_t count) { return nuclei.Read(first + 1, count); });
  table.isSinglePrecision = true;
  return table;
}

Parameters
NucleiSegmenter::GetParameters()
{
  Parameters   parameters = ParametersOf(ListOptions());
  const auto & size = m_Detection.pixelSize;
  parameters.erase(parameters.begin(), parameters.begin() + (options.pixelWidth ? 1 : 0));
  parameters.emplace_back("mpp", std::vector(size.begin(), size[0] > 0 ? size.end() : size.begin()));
  for (auto & [name, value] : parameters)
  {
    if (m_Nuclei && (name == "min_radius" || name == "max_radius"))
    {
      value = std::stod(Rounded(m_Nuclei->Radii()[name == "max_radius" ? 1 : 0]));
    }
  }
  return parameters;
}

ImageUse
NucleiSegmenter::Use() const
{
  ImageUse use;
  use.skipsNonFinite = use.takesAlpha = use.seeksNuclei = true;
  use.needsColour = options.detection.stain != Stain::Fluorescence;
  use.measuresAllChannels =
    settings.measures && (options.expansion > 0 || options.detection.stain == Stain::Fluorescence);
  return use;
}

double
NucleiSegmenter::SecondsPerPixel() const
{
  return cost::Nuclei;
}

std::array<double, 2>
NucleiSegmenter::ChoosePixelSize() const
{
  const ImageSource &         image = Image();
  const Vector3 &             spacing = image.placement.spacing;
  const std::array<double, 2> stated{ spacing[0] * image.micrometresPerUnit, spacing[1] * image.micrometresPerUnit };
  const std::string           mpp = settings.spelling == Spelling::Itk ? "SetPixelSize" : Name("mpp");
  if (options.pixelWidth)
  {
    const double width = *options.pixelWidth;
    const double height = width * (spacing[1] / spacing[0]);
    Require(IsPlausiblePixel({ width, width }),
            mpp,
            ' ',
            width,
            " is implausible for nuclei; give micrometres a pixel, from ",
            FinestPlausiblePixel,
            " to ",
            CoarsestPlausiblePixel);
    Require(IsPlausiblePixel({ width, height }),
            "with ",
            mpp,
            ' ',
            width,
            ", the pixels of ",
            image.name,
            " are ",
            Rounded(height),
            " um high, which is implausible; correct their shape with ",
            Name("spacing"));
    if (IsPlausiblePixel(stated) && std::abs(stated[0] - width) > 0.05 * width)
    {
      settings.note(Message(image.name, " gives a pixel of ", Rounded(stated[0]), " um; using ", mpp, " instead"));
    }
    return { width, height };
  }
  if (IsPlausiblePixel(stated))
  {
    return stated;
  }
  const NucleusOptions & detection = options.detection;
  const bool             isUnset = spacing[0] == 1 && spacing[1] == 1 && image.micrometresPerUnit == 1000;
  const std::string      cause =
    image.name + (isUnset || stated[0] == 0 ? " gives no pixel size"
                                            : " gives an implausible pixel size, " + Rounded(stated[0]) + " um");
  Require(detection.stain == Stain::Fluorescence && detection.minimumRadius == 0 && detection.maximumRadius == 0,
          cause,
          "; give it in micrometres with ",
          mpp,
          ", such as 0.25 for a scan at 40x or 0.5 at 20x");
  settings.note(cause + ", so lengths are in pixels; " + mpp + " gives micrometres");
  return {};
}

void
NucleiSegmenter::Prepare()
{
  const ImageSource & image = Image();
  const unsigned      bands = Bands().ValueBands();
  const std::string   hasBands = Message(image.name, " has ", bands, bands == 1 ? " band" : " bands");
  Require(image.shape.nz == 1,
          image.name,
          " is a volume of ",
          image.shape.nx,
          " x ",
          image.shape.ny,
          " x ",
          image.shape.nz,
          " voxels, and nuclei are found in 2D; extract a slice or a projection");
  Require(options.detection.stain == Stain::Fluorescence || bands == 3,
          hasBands,
          options.detection.stain == Stain::HDab ? ", and H-DAB" : ", and H&E",
          " needs red, green and blue; ",
          bands > 3 ? "choose those with " + Name("channel") + ", or " : "",
          "for bright nuclei on a dark ground, use ",
          Name("stain"),
          " fluorescence");
  if (options.detection.stain == Stain::Fluorescence && bands > 1)
  {
    settings.note(hasBands + "; using their mean; if only one shows nuclei, choose it with " + Name("channel"));
  }
  m_Detection = options.detection;
  m_Detection.pixelSize = m_Detection.pixelSize == std::array<double, 2>{} ? ChoosePixelSize() : m_Detection.pixelSize;
  CheckNuclei(m_Detection, Describe());

  const auto [width, height] = m_Detection.pixelSize;
  const double farthest = nuclei::Expansion::Farthest * (width > 0 ? std::min(width, height) : 1);
  Require(options.expansion <= farthest,
          settings.spelling == Spelling::Itk ? "SetExpansion" : Name("expand"),
          ' ',
          options.expansion,
          " is too far; a nucleus grows by at most ",
          nuclei::Expansion::Farthest,
          " pixels",
          width > 0 ? ", which here is " + Rounded(farthest) + " um" : "");
  ImageUse asStored;
  asStored.skipsNonFinite = true;
  m_Channels =
    std::make_shared<InputReader>(image, InputRules(image, AllChannels(image, Bands()), asStored), std::nullopt, false);
  const InputReader * const map = Input("probability");
  m_Probability =
    map != nullptr ? nuclei::ProbabilityReader(map->Source(), options.probabilityMaximum, settings.spelling) : nullptr;
}

NucleusSource
NucleiSegmenter::Describe() const
{
  const InputRules & rules = Input()->Rules();
  return { Image().shape.nx, Image().shape.ny, rules.Bands(), rules.KeepsAlpha(), Input("probability") != nullptr };
}

uint64_t
NucleiSegmenter::PixelBytes() const
{
  const uint64_t values = Input()->ValueBytes() + (HasMask() ? 1 : 0) + (m_Probability ? sizeof(float) : 0);
  const uint64_t scaling = m_Probability ? m_Probability->ReadBytes() - Input("probability")->ReadBytes() : 0;
  const uint64_t channels = MeasuresChannels() ? std::max(m_Channels->ReadBytes(), m_Channels->ValueBytes()) : 0;
  return std::max({ values, ReadBytes() + scaling, channels });
}

bool
NucleiSegmenter::MeasuresChannels() const
{
  return Use().measuresAllChannels && (options.expansion > 0 || m_Channels->Rules().Bands() > 1);
}

uint64_t
NucleiSegmenter::CellBytes() const
{
  const Box whole = Describe().Whole();
  return (options.expansion > 0 ? nuclei::Expansion(options.expansion, m_Detection.pixelSize).WorkBytes(whole) : 0) +
         (MeasuresChannels() ? nuclei::MeasuringBytes(whole, m_Channels->Rules().Bands()) : 0);
}

MemoryNeeds
NucleiSegmenter::FilterNeeds(bool) const
{
  const uint64_t least = LeastNucleusBudget(Describe(), m_Detection, PixelBytes()) + CellBytes();
  return { least, least + Image().shape.Count() * ReadBytes() };
}

bool
NucleiSegmenter::PlanFilter(const Context &)
{
  if (m_Nuclei)
  {
    return m_Streams;
  }
  // The search always reads boxes. Not to stream means that the sources have room to hold their images whole.
  const MemoryNeeds needs = FilterNeeds(false);
  const uint64_t    held = needs.whole - needs.least;
  const bool        streams = held > 0 && (Image().isEmpty || needs.whole > Budget());
  if (Budget() < needs.least)
  {
    throw BudgetError("a memory budget of " + DescribeBytes(Budget()) +
                        " is too small for finding nuclei in this image; allow " + DescribeBytes(needs.least),
                      needs.least);
  }
  m_LargestRead =
    LargestReadWithin(Budget() - CellBytes() - (streams ? 0 : held), Describe(), m_Detection, PixelBytes());
  return streams;
}

NucleusSource
NucleiSegmenter::Tiles(Context & context) const
{
  const auto windowOf = [shape = Image().shape](const Box & box) {
    return Window{ shape, { box.x, box.y }, { box.width, box.height } };
  };
  NucleusSource source = Describe();
  source.largestRead = m_LargestRead;
  const auto held = std::make_shared<std::optional<PreparedPixels>>();
  const auto read = [this, &context, windowOf, held](const Box & box, bool isMasked) {
    context.Synchronize();
    held->reset();
    PreparedPixels & pixels =
      held->emplace(isMasked ? ReadImage(context, windowOf(box)) : Input()->Read(context, windowOf(box)));
    const float * probability = nullptr;
    if (m_Probability)
    {
      const PreparedPixels map = m_Probability->Read(context, windowOf(box));
      pixels.owners.insert(pixels.owners.end(), map.owners.begin(), map.owners.end());
      probability = map.values.As<float>();
    }
    return NucleusPixels{ pixels.values, pixels.present, probability };
  };
  source.read = [read](const Box & box) { return read(box, true); };
  if (const auto covers = Input("mask") != nullptr ? Input("mask")->Source().covers : nullptr)
  {
    source.region = { [read](const Box & box) { return read(box, false); },
                      [covers, windowOf](const Box & box) { return covers(windowOf(box)); } };
  }
  source.mayLackPixels = HasMask() || source.hasAlpha || Input()->Rules().Type().isFloat;
  const auto isOutside = Input("mask") != nullptr ? Input("mask")->Source().isEmpty : nullptr;
  if (isOutside || Image().isEmpty)
  {
    source.isEmpty = [isOutside, isGlass = Image().isEmpty, windowOf](const Box & box) {
      return (isOutside && isOutside(windowOf(box))) || (isGlass && isGlass(windowOf(box)));
    };
  }
  return source;
}

void
NucleiSegmenter::CheckPixels(Context & context) const
{
  if (m_Probability && !options.probabilityMaximum)
  {
    nuclei::CheckProbabilityScale(context, Input("probability")->Source(), settings.spelling);
  }
}

void
NucleiSegmenter::Adopt(Context & context, Nuclei nuclei)
{
  Forget();
  m_Nuclei = std::move(nuclei);
  Run(context, {});
}

void
NucleiSegmenter::Execute(Context & context, const WholeLabels &)
{
  if (!m_Nuclei)
  {
    CheckPixels(context);
    m_Nuclei = FindNuclei(context,
                          m_Streams ? Tiles(context) : nuclei::HeldIfSmall(context, Tiles(context)),
                          m_Detection,
                          { settings.scratchDirectory, options.checkpoint, options.imageVersion, settings.warn });
  }
  if (!m_Nuclei->HasPixelSize() && m_Nuclei->Radii()[1] > nuclei::LargestOfAllScales)
  {
    settings.note(Message(Image().name,
                          " seems to have very large nuclei, so none with a radius under ",
                          Rounded(m_Nuclei->Radii()[0]),
                          " pixels were sought; if that is wrong, give ",
                          Name("mpp")));
  }
  m_Counts = { { m_Nuclei->Count(), m_Nuclei->Count() } };
}

void
NucleiSegmenter::Paint(Context & context, const Window & box, size_t, Pixels labels)
{
  const Box part{ box.corner.x, box.corner.y, box.size.nx, box.size.ny };
  if (const nuclei::Store * store = GetNuclei().GetStore(); store != nullptr && options.expansion > 0)
  {
    nuclei::PaintCells(context, Tiles(context), *store, { options.expansion, m_Detection.pixelSize }, part, labels);
    return;
  }
  GetNuclei().Paint(context, Tiles(context), part, labels);
}

Table
NucleiSegmenter::MakeTable(Context & context, size_t)
{
  const nuclei::Store * store = GetNuclei().GetStore();
  if (!m_Means && store != nullptr && MeasuresChannels())
  {
    Context                       host(OptionsFor(context, HostPlace));
    const std::array<double, 2> & pixelSize = m_Detection.pixelSize;
    const auto                    expansion =
      options.expansion > 0 ? std::optional(nuclei::Expansion(options.expansion, pixelSize)) : std::nullopt;
    m_Means = nuclei::MeasureChannels(
      host,
      { Tiles(host), *m_Channels, *store, expansion, pixelSize, settings.scratchDirectory, [&] { context.Tick(); } });
  }
  const Table table = NucleusTable(GetNuclei());
  return m_Means ? table.WithColumnsOf(*m_Means) : table;
}

const Nuclei &
NucleiSegmenter::GetNuclei() const
{
  if (!m_Nuclei)
  {
    throw Error(ErrorKind::InvalidInput, "there are no nuclei yet; run the filter");
  }
  return *m_Nuclei;
}
} // namespace cudaseg
