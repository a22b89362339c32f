// SPDX-License-Identifier: Apache-2.0
// The part of WatershedSegmenter that lists its options, checks them, and settles their defaults.

#include "cudaseg/filters/gaussian/gaussian.h"
#include "runtime/message.h"
#include "segmenter/input/input_reader.h"
#include "watershed/merging/merger.h"
#include "watershed/relief/recipe.h"

#include <charconv>
#include <cmath>

namespace cudaseg
{
namespace
{
// These defaults are in voxels of the finest axis.
constexpr double SigmaForThreshold = 2;
constexpr double LocalSigma = 25;

Threshold
ParseThreshold(std::string text)
{
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::tolower(c); });
  if (text == "otsu" || text == "local")
  {
    return { text == "otsu" ? Threshold::Method::Otsu : Threshold::Method::Local };
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  Require(error == std::errc{} && end == text.data() + text.size() && std::isfinite(value),
          "the threshold must be otsu, local or a finite number such as 0.5, not '",
          text,
          "'");
  return { Threshold::Method::Value, value };
}

void
AddThreshold(OptionList & list, std::optional<Threshold> & threshold)
{
  Option & option = list.emplace_back(
    Option{ "threshold", Option::Kind::Text, "The objects are what is above this: otsu, local, or a value" });
  option.get = [&threshold]() -> OptionValue {
    if (!threshold || threshold->method == Threshold::Method::Value)
    {
      return threshold ? OptionValue(threshold->value) : OptionValue();
    }
    return std::string(threshold->method == Threshold::Method::Otsu ? "otsu" : "local");
  };
  option.set = [&threshold](const OptionValue & value) {
    const auto * number = std::get_if<double>(&value);
    threshold =
      number != nullptr ? Threshold{ Threshold::Method::Value, *number } : ParseThreshold(std::get<std::string>(value));
  };
  option.least = -std::numeric_limits<double>::infinity();
  option.Form("otsu|local|V").Needs("split_objects");
}

OptionList
List(WatershedSegmenter::Options & options)
{
  OptionList list;
  list.Add("sigma", options.sigma, "Smoothing in the unit of the spacing, for all axes or for each")
    .Length(1, 3)
    .Form("S|X,Y[,Z]")
    .Default("one voxel of the finest axis for the gradient, two for `threshold` otsu or local, and otherwise none")
    .Label("Sigma (mm)")
    .OneInPanel();
  list.Add("relief", options.isRelief, "The input is the relief: take no gradient");
  list.Add("split_objects", options.splitsObjects, "Separate the touching objects of a mask, or those of `threshold`")
    .Excludes({ "relief" });
  AddThreshold(list, options.threshold);
  list.Add("invert", options.inverts, "Turn the `relief` upside down, or take the dark parts as the objects");
  list.Add("fill_holes", options.fillsHoles, "Fill the holes in objects before they are separated")
    .Needs("split_objects");
  list.Add("level", options.level, "Merge basins of this depth or less")
    .Default("0, or about one voxel for `split_objects`")
    .Itk("Level");
  list
    .Add("min_size",
         options.labelling.minimumSize,
         "Merge regions of fewer voxels into a neighbour; `split_objects` drops those that have none")
    .Itk("MinimumSize");
  list.Add("regions", options.labelling.regions, "Merge until this many regions are left")
    .Range(1)
    .Default("no limit")
    .Itk("NumberOfRegions");
  list
    .AddChoice(
      "rank", options.labelling.rank, { Rank::Volume, Rank::Depth }, "What decides which regions `regions` keeps")
    .Needs("regions")
    .Itk("Rank");
  list.AddImage("markers", ImageRole::Markers, "Grow the labels of this image, which is 0 elsewhere")
    .Excludes({ "level", "min_size", "regions" });
  list.Add("lines", options.labelling.lines, "Set the boundaries between regions to 0").Itk("MarkWatershedLine");
  list
    .Add("local_sigma",
         options.localSigma,
         "The smoothing that gives the background for `threshold` local; at least the objects' radius")
    .Positive()
    .Default("25 voxels of the finest axis")
    .Advanced();
  list
    .Add(
      "slope", options.descendsBySlope, "Descend by the steepest slope in physical units, not to the lowest neighbour")
    .Advanced()
    .Itk("UseImageSpacing");
  list.Add("fully_connected", options.descent.fullyConnected, "Use 8 or 26 neighbours instead of 4 or 6")
    .Advanced()
    .Itk("FullyConnected");
  return list;
}

/** The default level for splitting objects. The steps of a digital outline leave dents in its distance map that are up
 * to a voxel deep, or half a thick slice. */
double
SplittingLevel(const Shape & shape, const Vector3 & spacing)
{
  const auto half = [](int64_t size, double step) { return size > 1 ? step / 2 : 0; };
  return std::max({ FinestSpacing(shape, spacing),
                    half(shape.nx, spacing[0]),
                    half(shape.ny, spacing[1]),
                    half(shape.nz, spacing[2]) });
}

bool
TakesGradient(const WatershedSegmenter::Options & options)
{
  return !options.isRelief && !options.splitsObjects;
}

bool
HasMethod(const WatershedSegmenter::Options & options, Threshold::Method method)
{
  return options.threshold && options.threshold->method == method;
}

/** Whether the Gaussian of `sigma` is applied. For a gradient it is, even with a sigma of 0. */
bool
Smooths(const WatershedSegmenter::Options & options)
{
  const auto & sigma = options.sigma;
  return TakesGradient(options) || (sigma.empty() ? options.threshold && !HasMethod(options, Threshold::Method::Value)
                                                  : *std::max_element(sigma.begin(), sigma.end()) > 0);
}

Vector3
ForEachAxis(const std::vector<double> & sigma)
{
  return sigma.size() == 1 ? Vector3{ sigma[0], sigma[0], sigma[0] }
                           : Vector3{ sigma[0], sigma[1], sigma.size() > 2 ? sigma[2] : 0 };
}

void
RequireSigmaFits(const std::string & name, const Vector3 & sigma, const ImageSource & image)
{
  const std::array sizes{ image.shape.nx, image.shape.ny, image.shape.nz };
  for (size_t axis = 0; axis < 3; ++axis)
  {
    const double step = image.placement.spacing[axis];
    Require(sizes[axis] == 1 || sigma[axis] / step <= MaximumSigma,
            name,
            " is ",
            Rounded(sigma[axis] / step),
            " voxels at a spacing of ",
            Rounded(step),
            ", and the limit is ",
            MaximumSigma,
            "; give it in the units of the spacing");
  }
}
} // namespace

double
FinestSpacing(const Shape & shape, const Vector3 & spacing)
{
  const std::array<int64_t, 3> sizes{ shape.nx, shape.ny, shape.nz };
  double                       finest = 0;
  for (size_t axis = 0; axis < 3; ++axis)
  {
    finest = sizes[axis] > 1 && (finest == 0 || spacing[axis] < finest) ? spacing[axis] : finest;
  }
  return finest > 0 ? finest : spacing[0];
}

OptionList
WatershedSegmenter::ListOptions()
{
  return List(options);
}

Parameters
WatershedSegmenter::GetParameters()
{
  Parameters parameters = ParametersOf(List(m_Used));
  const auto sigma =
    std::find_if(parameters.begin(), parameters.end(), [](const auto & entry) { return entry.first == "sigma"; });
  if (m_Used.sigma.empty())
  {
    parameters.erase(sigma);
  }
  else if (m_Used.sigma.size() == 1)
  {
    sigma->second = m_Used.sigma.front();
  }
  return parameters;
}

ImageUse
WatershedSegmenter::Use() const
{
  ImageUse use;
  use.combinesBands = true;
  use.zeroIsMissing = options.splitsObjects && !options.threshold && !options.inverts && !options.fillsHoles;
  use.fillsMissing = Smooths(options) || HasMethod(options, Threshold::Method::Local);
  use.allowsInfinity = !use.fillsMissing; // An infinite height is a wall in a relief, but it cannot be smoothed.
  use.skipsNonFinite = options.isRelief && !use.fillsMissing;
  return use;
}

void
WatershedSegmenter::CheckOptions() const
{
  const ImageSource & image = Image();
  Require(!options.isRelief || !options.splitsObjects, Name("split_objects"), " excludes ", Name("relief"));
  Require(options.splitsObjects || !(options.threshold || options.fillsHoles),
          Name(options.threshold ? "threshold" : "fill_holes"),
          " needs ",
          Name("split_objects"));
  Require(!options.splitsObjects || options.threshold || !Smooths(options),
          Name("split_objects"),
          " excludes ",
          Name("sigma"),
          " unless there is a ",
          Name("threshold"),
          ", because a mask is not smoothed");
  Require(!options.inverts || !TakesGradient(options),
          Name("invert"),
          " does not change a gradient; it needs ",
          Name("relief"),
          " or ",
          Name("split_objects"));
  Require(!options.localSigma || HasMethod(options, Threshold::Method::Local),
          Name("local_sigma"),
          " needs ",
          Name("threshold"),
          " local");
  const size_t count = options.sigma.size();
  Require(count <= 1 || count == image.placement.dimension || count == (image.shape.nz > 1 ? 3 : 2),
          Name("sigma"),
          " has ",
          count,
          " numbers, but the image has ",
          image.placement.dimension,
          " axes; give one number, such as 1.5, or one for each axis");
  if (count > 0)
  {
    RequireSigmaFits(Name("sigma"), ForEachAxis(options.sigma), image);
  }
  RequireSigmaFits(Name("local_sigma"), ForEachAxis({ options.localSigma.value_or(0) }), image);
  for (const double step : image.placement.spacing) // Beyond this range, its square would not fit a float.
  {
    Require((options.isRelief && !Smooths(options)) || (step >= 1e-18 && step <= 1e18),
            image.name,
            " has a spacing of ",
            step,
            ", which is outside the range from 1e-18 to 1e18; give the true one with ",
            Name("spacing"));
  }
}

void
WatershedSegmenter::Prepare()
{
  CheckOptions();
  const Vector3 & spacing = Image().placement.spacing;
  const double    finest = FinestSpacing(Image().shape, spacing);
  const Labelling before = m_Used.labelling;
  m_Used = options;
  if (options.sigma.empty() && Smooths(options))
  {
    m_Used.sigma = { options.threshold ? SigmaForThreshold * finest : finest };
  }
  if (HasMethod(options, Threshold::Method::Local))
  {
    m_Used.localSigma = options.localSigma.value_or(LocalSigma * finest);
    Require(m_Used.localSigma > *std::max_element(m_Used.sigma.begin(), m_Used.sigma.end()),
            Name("local_sigma"),
            " is ",
            Rounded(*m_Used.localSigma),
            ", but it must be larger than ",
            Name("sigma"),
            ", or nothing stands out from the local mean");
  }
  const bool mergesDents = options.splitsObjects && Input("markers") == nullptr && options.labelling.regions == 0;
  m_Used.level = m_Used.labelling.level =
    options.level.value_or(mergesDents ? SplittingLevel(Image().shape, spacing) : 0);
  m_Used.labelling.dropsSmall = options.labelling.dropsSmall || options.splitsObjects;
  m_Used.descent.slopeSpacing = options.descendsBySlope ? std::optional(spacing) : std::nullopt;
  watershed::CheckLabelling(m_Used.labelling, Input("markers") != nullptr);
  if (!(before == m_Used.labelling))
  {
    m_Sums = nullptr;
  }
}

watershed::Recipe
WatershedSegmenter::GetRecipe() const
{
  using Kind = watershed::Recipe::Kind;
  return { m_Used.splitsObjects ? Kind::Objects : (m_Used.isRelief ? Kind::Image : Kind::Gradient),
           Image().shape,
           Image().placement.spacing,
           Input()->Rules().Type(),
           Smooths(m_Used) ? std::optional(ForEachAxis(m_Used.sigma)) : std::nullopt,
           m_Used.threshold,
           m_Used.localSigma.value_or(0),
           m_Used.inverts,
           m_Used.fillsHoles,
           Image().name,
           settings.spelling };
}
} // namespace cudaseg
