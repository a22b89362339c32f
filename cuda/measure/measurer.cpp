// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/measure/measurer.h"

#include "cudaseg/runtime/costs.h"
#include "measure/columns/tables.h"
#include "segmenter/chosen_backend.h"
#include "segmenter/input/input_reader.h"

#include <set>

namespace cudaseg
{
using namespace measure;

struct Measurer::Inputs
{
  InputReader              labels;
  LabelCoding              coding;
  std::vector<InputReader> images = {};
  LabelSums::Contents      contents = {};

  const Shape &
  GetShape() const
  {
    return labels.Source().shape;
  }

  /** The sum of `bytesOf` over the labels and the images. */
  template <typename TBytesOf>
  uint64_t
  PixelBytes(const TBytesOf & bytesOf) const
  {
    uint64_t bytes = std::invoke(bytesOf, labels);
    for (const InputReader & image : images)
    {
      bytes += std::invoke(bytesOf, image);
    }
    return bytes;
  }

  /** What reading one slice takes on the host. */
  uint64_t
  SliceBytes() const
  {
    return Squeezed(GetShape()).Slice() * PixelBytes(&InputReader::ReadBytes);
  }

  void
  Release() const
  {
    const auto release = [](const InputReader & input) {
      if (input.Source().release)
      {
        input.Source().release();
      }
    };
    release(labels);
    std::for_each(images.begin(), images.end(), release);
  }
};

/** Each is null unless it is asked for. */
struct Measurer::Sums
{
  std::shared_ptr<LabelSums>   labels;
  std::shared_ptr<ContactSums> contacts;
};

namespace
{
/** The seconds that one CPU thread takes for a pixel, for each table and for each band. */
constexpr double TableCost = 0.5 * cost::Nanosecond;
constexpr double BandCost = 0.2 * cost::Nanosecond;

/** Whether the stored numbers can be measured as they are, because 0 and NaN are all that marks a missing label. */
bool
ArePlainLabels(const ImageSource & labels)
{
  const double noData = labels.NoDataOf(0).value_or(0);
  return labels.bands == 1 && !labels.hasPresence && labels.scales.empty() && (noData == 0 || std::isnan(noData));
}

/** The same bits as unsigned integers, which the input rules leave alone. */
ImageSource
AsBits(ImageSource labels)
{
  const ElementType stored = labels.type;
  static_cast<BandLayout &>(labels) = {};
  labels.type = { stored.bytes, false, false };
  labels.read = [read = labels.read, stored, bits = labels.type](Context & context, const Window & box) {
    ImagePart part = read(context, box);
    Require(part.pixels.Type() == stored, "a part of the labels has another type than the whole");
    part.pixels = { part.pixels.Data(), bits };
    return part;
  };
  return labels;
}

void
CheckPlacement(const ImageSource & labels, Spelling spelling)
{
  const Placement & placement = labels.placement;
  Require(placement.dimension == 3 || (placement.dimension == 2 && labels.shape.nz <= 1),
          labels.name,
          " must be 2D or 3D, and only a 3D image can have several slices");
  for (unsigned axis = 0; axis < placement.dimension; ++axis) // Beyond this range, the squares of moments overflow.
  {
    Require(placement.spacing[axis] >= 1e-18 && placement.spacing[axis] <= 1e18,
            labels.name,
            " has a spacing of ",
            placement.spacing[axis],
            ", which is outside the range from 1e-18 to 1e18; give the true one with ",
            Spell("spacing", spelling));
  }
  Require(placement.VoxelVolume() > 0, labels.name, " has axes that are parallel, so its pixels have no size");
}

void
CheckDifferences(const std::vector<unsigned> & pairs, const std::vector<BandTypes> & images, Spelling spelling)
{
  const std::string option = Spell("normalised_difference", spelling);
  unsigned          channels = 0;
  for (const BandTypes & image : images)
  {
    channels += image.bands;
  }
  Require(pairs.size() % 2 == 0, option, " takes pairs of channels, such as 4,3");
  std::set<std::pair<unsigned, unsigned>> seen;
  for (size_t i = 0; i < pairs.size(); ++i)
  {
    Require(pairs[i] >= 1 && pairs[i] <= channels,
            option,
            " names channel ",
            pairs[i],
            ", but ",
            channels,
            " are measured; count them from 1, through all the images");
    Require(i % 2 == 1 || (pairs[i] != pairs[i + 1] && seen.emplace(pairs[i], pairs[i + 1]).second),
            option,
            " needs two different channels in each pair, and no pair twice");
  }
}
} // namespace

void
Measurer::Options::AddTo(OptionList & list)
{
  list
    .Add("normalised_difference",
         normalisedDifferences,
         "Add (A - B) / (A + B) of the means of two measured channels, such as the NDVI")
    .Range(1)
    .Form("A,B[,A,B..]");
}

InputRules
Measurer::RulesForLabels(const ImageSource & labels) const
{
  const ElementType type = labels.type;
  const bool        isPlain = !type.isSigned && ArePlainLabels(labels) && !labels.HasNoData();
  const bool        isWide = type.bytes == 8 || type.isFloat || !labels.scales.empty();
  return { labels,
           ImageRole::Markers,
           isPlain  ? type
           : isWide ? ElementType::Of<uint64_t>()
                    : ElementType::Of<uint32_t>(),
           settings.spelling };
}

std::vector<InputRules>
Measurer::RulesForImages(const std::vector<ImageSource> & images) const
{
  Require(!images.empty() || inputOptions.channels.empty(),
          Spell("channel", settings.spelling),
          " needs an image to choose from");
  ImageUse use;
  use.skipsNonFinite = use.allowsInfinity = true; // The sums leave out NaN themselves, and only in its own band.
  const auto hasSeveral = [](const ImageSource & image) { return image.ValueBands() > 1; };
  const bool anyHasSeveral = std::any_of(images.begin(), images.end(), hasSeveral);

  std::vector<InputRules> rules;
  for (ImageSource image : images)
  {
    InputOptions chosen = image.isPrepared ? InputOptions() : inputOptions;
    image.areChannels = image.areChannels || image.isPrepared;
    if (anyHasSeveral && !hasSeveral(image))
    {
      chosen.channels.clear();
      chosen.isRgb = false;
    }
    rules.emplace_back(image, ChooseBands(image, chosen, use, settings.spelling, settings.note), use);
  }
  return rules;
}

void
Measurer::SetInputs(ImageSource labels, std::vector<ImageSource> images)
{
  m_Inputs.reset();
  m_Table.reset();
  m_Contacts.reset();
  CheckPlacement(labels, settings.spelling);
  for (const ImageSource & image : images)
  {
    RequireSameSize(image, labels);
  }
  const bool        isPlain = ArePlainLabels(labels);
  const LabelCoding coding = isPlain ? LabelCoding(labels.type, labels.name) : LabelCoding();
  labels = isPlain ? AsBits(labels) : labels;
  Inputs inputs{ { labels, RulesForLabels(labels), ImageRole::Markers, false }, coding };
  inputs.contents.dimension = labels.placement.dimension;
  for (const InputRules & rules : RulesForImages(images))
  {
    inputs.contents.images.push_back({ rules.Type(), rules.Bands() });
    inputs.images.emplace_back(std::move(images[inputs.images.size()]), rules, std::nullopt, false);
  }
  m_Inputs = std::make_shared<Inputs>(std::move(inputs));
}

const Measurer::Inputs &
Measurer::GetInputs() const
{
  Require(m_Inputs != nullptr, "the measurer has no labels; call SetInputs");
  return *m_Inputs;
}

const BandChoice &
Measurer::Bands(size_t image) const
{
  Require(image < GetInputs().images.size(), "there is no image number ", image);
  return GetInputs().images[image].Rules().Choice();
}

uint64_t
Measurer::LeastBudget() const
{
  constexpr uint64_t FewestLabels = 1024;
  const Inputs &     inputs = GetInputs();
  const int64_t      slices = std::min<int64_t>(Squeezed(inputs.GetShape()).nz, 2); // One, and the one before it.
  return slices * inputs.SliceBytes() + FewestLabels * LabelSums::BytesForLabel(inputs.contents);
}

Measurer::Plan
Measurer::MakePlan(bool onDevice) const
{
  constexpr uint64_t SmallBudget = uint64_t{ 256 } << 20;
  constexpr uint64_t LargestSlab = uint64_t{ 1 } << 30;
  const Inputs &     inputs = GetInputs();
  const Shape        slices = Squeezed(inputs.GetShape());
  const uint64_t     least = LeastBudget();
  // A job this small is not worth asking the system what is free.
  const bool     isSmall = slices.Count() <= 1 << 20 && least + slices.nz * inputs.SliceBytes() < SmallBudget / 4;
  const uint64_t budget = settings.memoryBudget > 0 ? settings.memoryBudget
                          : isSmall                 ? SmallBudget
                                                    : DefaultMemoryBudget();
  if (budget < least)
  {
    throw BudgetError(Message("a budget of ",
                              DescribeBytes(budget),
                              " is too small for this image; give it a memory of ",
                              DescribeBytes(least)),
                      least);
  }

  // Of what is above the least, up to half makes the slabs deeper. The sums get the rest.
  uint64_t   depth = std::max<int64_t>(slices.nz, 1);
  const auto fit = [&depth](uint64_t bytes, uint64_t sliceBytes) {
    depth = sliceBytes > 0 ? std::min(depth, 1 + bytes / sliceBytes) : depth;
  };
  depth = options.slabDepth > 0 ? std::min(depth, options.slabDepth) : depth;
  fit(std::min((budget - least) / 2, LargestSlab), inputs.SliceBytes());
  if (onDevice)
  {
    const uint64_t pixelBytes = inputs.PixelBytes([](const InputReader & input) {
      return input.ValueBytes() + input.Rules().WorkBytes() + input.Source().heldBytes;
    });
    fit(std::min(UsableDeviceMemory() / 4, LargestSlab), slices.Slice() * pixelBytes);
  }
  return { static_cast<int64_t>(depth), budget - std::min<uint64_t>(depth + 1, slices.nz) * inputs.SliceBytes() };
}

bool
Measurer::Streams() const
{
  return MakePlan(false).slabDepth < Squeezed(GetInputs().GetShape()).nz;
}

Workload
Measurer::GetWorkload() const
{
  const Inputs & inputs = GetInputs();
  const auto     pixels = static_cast<uint64_t>(inputs.GetShape().Count()) / settings.tasksAtOnce;
  double         seconds = TableCost * (int{ options.measuresLabels } + int{ options.findsContacts });
  for (const BandTypes & image : inputs.contents.images)
  {
    seconds += BandCost * image.bands;
  }
  return { static_cast<double>(pixels) * seconds,
           pixels * inputs.PixelBytes(&InputReader::ValueBytes),
           settings.device >= 0 };
}

Measurer::Sums
Measurer::StartSums(uint64_t memoryBytes) const
{
  const Inputs & inputs = GetInputs();
  const uint64_t share = options.measuresLabels && options.findsContacts ? memoryBytes / 2 : memoryBytes;
  Sums           sums;
  CheckDifferences(options.normalisedDifferences, inputs.contents.images, settings.spelling);
  if (options.measuresLabels)
  {
    sums.labels =
      std::make_shared<LabelSums>(inputs.GetShape(), inputs.contents, share, settings.scratchDirectory, inputs.coding);
  }
  if (options.findsContacts)
  {
    sums.contacts =
      std::make_shared<ContactSums>(inputs.contents.images, share, settings.scratchDirectory, inputs.coding);
  }
  return sums;
}

Measurer::Sums
Measurer::SumSlices(Context & context, int64_t first, int64_t end) const
{
  const Inputs & inputs = GetInputs();
  const Shape &  shape = inputs.GetShape();
  const Plan     plan = MakePlan(context.OnDevice());
  Sums           sums = StartSums(plan.sumBytes);
  for (int64_t from = first; from < end && shape.Count() > 0; from += plan.slabDepth)
  {
    const int64_t to = std::min(from + plan.slabDepth, end);
    const int64_t before = std::max<int64_t>(from - 1, 0);
    context.BeginPhase(static_cast<double>(to - first) / static_cast<double>(end - first));
    const Window                box = SlicesOf(shape, before, to);
    std::vector<PreparedPixels> held{ inputs.labels.Read(context, box) };
    PixelsToSum                 pixels{ box, held.front().values, {}, SlicesOf(shape, before, from).size.Rows() };
    for (const InputReader & image : inputs.images)
    {
      const PreparedPixels & read = held.emplace_back(image.Read(context, box));
      pixels.images.push_back({ read.values, read.present });
    }
    if (sums.labels)
    {
      sums.labels->Add(context, pixels);
    }
    if (sums.contacts)
    {
      sums.contacts->Add(context, pixels);
    }
  }
  inputs.Release();
  return sums;
}

void
Measurer::MakeTables(const Sums & sums)
{
  const Placement & placement = GetInputs().labels.Source().placement;
  m_Table =
    sums.labels ? std::optional(TableOfLabels(sums.labels, placement, options.normalisedDifferences)) : std::nullopt;
  m_Contacts =
    sums.contacts ? std::optional(TableOfContacts(sums.contacts, placement, GetInputs().GetShape())) : std::nullopt;
}

void
Measurer::Run(Context & context)
{
  MakeTables({});
  m_LastBackend = context.GetBackend();
  MakeTables(SumSlices(context, 0, Squeezed(GetInputs().GetShape()).nz));
}

void
Measurer::OnChosenBackend(const std::function<void(Context &)> & step)
{
  std::string note;
  m_LastBackend = Backend::Auto;
  RunOnChosenBackend(settings, GetWorkload(), step, m_LastBackend, note);
}

void
Measurer::Run()
{
  OnChosenBackend([this](Context & context) { Run(context); });
}

Measurer::Part
Measurer::RunPart(int64_t first, int64_t end)
{
  Require(first >= 0 && first <= end && end <= Squeezed(GetInputs().GetShape()).nz, "the slices are not in the image");
  Sums sums;
  OnChosenBackend([&](Context & context) { sums = SumSlices(context, first, end); });
  return { sums.labels ? sums.labels->Records().Export() : std::vector<uint64_t>(),
           sums.contacts ? sums.contacts->Records().Export() : std::vector<uint64_t>() };
}

void
Measurer::Join(const std::function<std::optional<Part>()> & next)
{
  MakeTables({});
  const Sums sums = StartSums(settings.memoryBudget > 0 ? settings.memoryBudget : DefaultMemoryBudget());
  while (const std::optional<Part> part = next())
  {
    if (sums.labels)
    {
      sums.labels->Records().Import(part->labels);
    }
    if (sums.contacts)
    {
      sums.contacts->Records().Import(part->contacts);
    }
  }
  MakeTables(sums);
}

const Table &
Measurer::GetTable() const
{
  if (!m_Table)
  {
    throw Error(ErrorKind::InvalidInput, "there is no table; run the measurer, and ask it to measure the labels");
  }
  return *m_Table;
}

const Table &
Measurer::GetContacts() const
{
  if (!m_Contacts)
  {
    throw Error(ErrorKind::InvalidInput, "there are no contacts; run the measurer, and ask it to find them");
  }
  return *m_Contacts;
}
} // namespace cudaseg
