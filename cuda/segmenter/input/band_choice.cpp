// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/segmenter/input_rules.h"

#include "runtime/message.h"
#include "segmenter/input/input_reader.h"

#include <charconv>
#include <cmath>
#include <cstring>

namespace cudaseg
{
namespace
{
using Names = std::vector<std::string>;

std::string
ToLower(std::string text)
{
  std::transform(text.begin(), text.end(), text.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; });
  return text;
}

/** For four bands of bytes. It stops at a fixed pixel, so the answer does not depend on how the image is read. */
bool
HasEvidentAlpha(const ImageSource & image, Spelling spelling)
{
  constexpr int64_t      EnoughVisiblePixels = 1 << 20;
  constexpr int64_t      PixelsPerRead = 1 << 18;
  const Shape            slices = Squeezed(image.shape);
  Context                host({ Backend::Cpu, 1, -1, {}, nullptr });
  int64_t                opaque = 0;
  int64_t                partial = 0;
  int64_t                clear = 0;
  std::array<uint8_t, 4> hidden{};
  bool                   hidesOneColour = true;
  for (int64_t first = 0; first < slices.nz && opaque + partial < EnoughVisiblePixels;)
  {
    ImagePart part = image.read(
      host, SlicesOf(image.shape, first, std::min(slices.nz, first + DivideUp(PixelsPerRead, slices.Slice()))));
    const auto [partFirst, partEnd] = SliceRangeOf(part.box);
    const int64_t end =
      part.place == HostPlace ? partEnd : std::min(partEnd, first + DivideUp(PixelsPerRead, slices.Slice()));
    const int64_t   count = (end - first) * slices.Slice();
    const uint8_t * pixel = part.pixels.As<uint8_t>() + 4 * (first - partFirst) * slices.Slice();
    const Block     copy(HostPlace, part.place == HostPlace ? 0 : 4 * count);
    if (part.place != HostPlace)
    {
      CopyAcross(host, { copy.Data(), HostPlace }, { pixel, part.place }, 4 * count, image.name);
      pixel = static_cast<const uint8_t *>(copy.Data());
    }
    for (int64_t i = 0; i < count && opaque + partial < EnoughVisiblePixels; ++i, pixel += 4)
    {
      if (pixel[3] == 0)
      {
        hidesOneColour = hidesOneColour && (clear == 0 || std::memcmp(pixel, hidden.data(), 4) == 0);
        std::memcpy(hidden.data(), pixel, 4);
      }
      ++(pixel[3] == 0 ? clear : pixel[3] == 255 ? opaque : partial);
    }
    first = end;
  }
  const bool isCutOut = partial == 0 && 100 * opaque >= opaque + clear;
  const bool isEvident = opaque > 0 && opaque >= 9 * partial && (opaque >= clear || hidesOneColour || isCutOut);
  Require(isEvident || opaque <= partial,
          "the fourth band of ",
          image.name,
          " may be alpha or a measurement; say which with ",
          Spell("rgba", spelling),
          " or ",
          Spell("no_alpha", spelling));
  return isEvident;
}

/** "2 channels (1 DAPI, 2 GFP)" */
std::string
ListChannels(const Names & names)
{
  constexpr size_t MostListed = 16;
  std::string      list;
  for (size_t band = 0; band < std::min(names.size(), MostListed); ++band)
  {
    list += names[band].empty() ? "" : Message(list.empty() ? " (" : ", ", band + 1, ' ', names[band]);
  }
  return Message(names.size(),
                 names.size() == 1 ? " channel" : " channels",
                 list,
                 list.empty()                ? ""
                 : names.size() > MostListed ? ", ...)"
                                             : ")");
}

/** From 0. A number that is too large to count a band may still be a name, such as a wavelength. */
unsigned
FindChannel(const std::string & wanted, const Names & names, const ImageSource & image, Spelling spelling)
{
  unsigned           number = 0;
  const char * const end = wanted.data() + wanted.size();
  if (std::from_chars(wanted.data(), end, number).ptr == end && number >= 1 && number <= names.size())
  {
    return number - 1;
  }
  const auto matches = [lower = ToLower(wanted)](const std::string & name) { return ToLower(name) == lower; };
  const auto count = std::count_if(names.begin(), names.end(), matches);
  Require(count == 1,
          Spell("channel", spelling),
          " names '",
          wanted,
          "', but ",
          image.name,
          " has ",
          ListChannels(names),
          count > 1               ? "; several have that name, so give the number"
          : number == image.bands ? " and alpha; if that band holds measurements, add " + Spell("no_alpha", spelling)
          : spelling == Spelling::Command ? "; give a number from 1, or a name that 'cudaseg info' lists for the file"
                                          : "; give a number from 1, or a name");
  return static_cast<unsigned>(std::find_if(names.begin(), names.end(), matches) - names.begin());
}

constexpr std::array NuclearDyes{ "dapi", "hoechst", "draq5" };
constexpr std::array OtherFluorescence{ "dna", "fitc", "tritc", "gfp", "cy3", "cy5", "alexa", "opal" };

template <typename TWords>
bool
Mentions(const std::string & name, const TWords & words)
{
  const auto isInName = [lower = ToLower(name)](const char * word) { return lower.find(word) != std::string::npos; };
  return std::any_of(words.begin(), words.end(), isInName);
}

std::vector<unsigned>
ChooseChannels(const ImageSource & image,
               const Names &       names,
               const Names &       wanted,
               bool                seeksNuclei,
               Spelling            spelling,
               const NoteTaker &   note)
{
  std::vector<unsigned> chosen;
  for (const std::string & channel : wanted)
  {
    const unsigned band = FindChannel(channel, names, image, spelling);
    Require(std::count(chosen.begin(), chosen.end(), band) == 0,
            Spell("channel", spelling),
            " names channel ",
            band + 1,
            " twice; name each once");
    chosen.push_back(band);
  }
  for (unsigned band = 0; wanted.empty() && band < names.size(); ++band)
  {
    if (seeksNuclei && names.size() > 1 && Mentions(names[band], NuclearDyes))
    {
      note(Message("looking for nuclei in channel ",
                   band + 1,
                   " of ",
                   image.name,
                   ", ",
                   names[band],
                   "; ",
                   Spell("channel", spelling),
                   " chooses another"));
      return { band };
    }
    chosen.push_back(band);
  }
  return chosen;
}
} // namespace

void
InputOptions::AddTo(OptionList & list)
{
  list.Add("channel", channels, "The channels to use, by number from 1 or by name").Default("all").Form("C[,C..]");
  list.Add("no_data", noData, "Leave out pixels with this value")
    .Range(-HUGE_VAL)
    .Default("the image's own")
    .Advanced();
  list
    .AddChoice("no_data_in",
               isNoDataInAnyBand,
               std::vector{ true, false },
               { "any", "all" },
               "In how many of a pixel's bands that value must be")
    .Default("all for a value from 0 to 255, else any")
    .Advanced();
  list.Add("no_alpha", noAlpha, "No band is alpha: all hold measurements").Advanced();
  list.Add("rgb", isRgb, "The first three channels are red, green and blue, even if they are not bytes").Advanced();
  list.Add("rgba", isRgba, "Four bands of bytes are red, green, blue and alpha").NotInPanel();
}

Names
ChannelNames(const BandLayout & layout, Names given)
{
  constexpr std::array Colours{ "red", "green", "blue" };
  given.resize(layout.ValueBands());
  for (size_t band = 0; layout.isRgb && band < std::min(given.size(), Colours.size()); ++band)
  {
    given[band] = given[band].empty() ? Colours[band] : given[band];
  }
  return given;
}

BandChoice
ChooseBands(const ImageSource &  image,
            const InputOptions & options,
            const ImageUse &     use,
            Spelling             spelling,
            const NoteTaker &    note)
{
  BandLayout    layout = image;
  const Names & given = image.bandNames;
  const bool    areBytes = image.type == ElementType::Of<uint8_t>() && image.scales.empty();
  const bool    mayBeColour =
    areBytes && !image.areChannels && std::all_of(given.begin(), given.end(), std::mem_fn(&std::string::empty));
  const bool choosesFourth = std::count(options.channels.begin(), options.channels.end(), "4") > 0;
  const bool mayHaveAlpha = !options.noAlpha && use.weights != image.bands;
  const bool isSaid = options.isRgba || use.needsColour;
  layout.hasAlpha = image.hasAlpha && mayHaveAlpha;
  if (areBytes && image.bands == 4 && !image.hasAlpha && mayHaveAlpha && !choosesFourth &&
      (isSaid || (mayBeColour && image.canReadAtWill && HasEvidentAlpha(image, spelling))))
  {
    note(image.name + " has 4 bands; taking them for red, green, blue and alpha" +
         (isSaid ? "" : "; " + Spell("rgba", spelling) + " or " + Spell("no_alpha", spelling) + " settles it"));
    layout.isRgb = layout.hasAlpha = true;
  }
  layout.isRgb = layout.isRgb || (mayBeColour && layout.ValueBands() == 3);

  const Names names = ChannelNames(layout, given);
  BandChoice  choice{
    layout, ChooseChannels(image, names, options.channels, use.seeksNuclei && !use.needsColour, spelling, note)
  };
  const std::vector<unsigned> & stored = choice.stored;
  for (const unsigned band : stored)
  {
    Require(!use.needsColour || !(Mentions(names[band], NuclearDyes) || Mentions(names[band], OtherFluorescence)),
            image.name,
            " has the fluorescent channel ",
            names[band],
            ", and not the colours of stained tissue; use ",
            Spell("stain", spelling),
            " fluorescence");
  }
  Require(!options.isRgb || stored.size() >= 3,
          Spell("rgb", spelling),
          " needs three channels, but ",
          image.name,
          " has ",
          stored.size());
  const auto isColour = [&](unsigned band, const char * colour) {
    return (layout.isRgb && stored[band] == band) || ToLower(names[stored[band]]) == colour;
  };
  choice.isRgb = options.isRgb || (stored.size() >= 3 && (layout.isRgb || stored.size() == 3) && isColour(0, "red") &&
                                   isColour(1, "green") && isColour(2, "blue"));
  choice.noData = options.noData ? options.noData : layout.noData;
  choice.isNoDataInAnyBand = options.isNoDataInAnyBand ? options.isNoDataInAnyBand : layout.isNoDataInAnyBand;
  choice.bandNoData.clear();
  choice.scales.clear();
  for (const unsigned band : stored)
  {
    if (!layout.bandNoData.empty() && !options.noData)
    {
      choice.bandNoData.push_back(layout.NoDataOf(band));
    }
    if (!layout.scales.empty())
    {
      choice.scales.push_back(layout.ScaleOf(band));
    }
  }
  if (layout.hasAlpha)
  {
    choice.stored.push_back(layout.bands - 1);
  }
  choice.bands = static_cast<unsigned>(stored.size());
  return choice;
}
} // namespace cudaseg
