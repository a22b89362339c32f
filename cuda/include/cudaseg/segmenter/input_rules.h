// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "cudaseg/runtime/buffer.h"
#include "cudaseg/segmenter/image_source.h"
#include "cudaseg/segmenter/option_list.h"

// The input rules turn an image as it is stored into what a filter takes. They choose channels, make grey from bands,
// find missing pixels and widen types. They are the same for the command, Python and the ITK classes.
namespace cudaseg
{
/** What the user says about an image's bands. */
struct InputOptions
{
  std::vector<std::string> channels; ///< Each a number from 1, or a name. Empty for all.
  std::optional<double>    noData;   ///< Replaces the image's own.
  std::optional<bool>      isNoDataInAnyBand;
  bool                     noAlpha = false;
  bool                     isRgb = false;
  bool                     isRgba = false;

  void
  AddTo(OptionList & list);
};

/** What a filter needs of its image. */
struct ImageUse
{
  bool   combinesBands = false;       ///< It takes one band: the luminance of colour, or the mean of other bands.
  bool   zeroIsMissing = false;       ///< The image is a mask.
  bool   fillsMissing = false;        ///< A missing pixel must have a nearby value, because the filter smooths.
  bool   allowsInfinity = false;      ///< Otherwise infinity is missing, as NaN always is.
  bool   skipsNonFinite = false;      ///< The filter itself leaves out pixels that are not finite.
  bool   takesAlpha = false;          ///< The filter itself leaves out transparent pixels, so alpha may stay.
  bool   needsColour = false;         ///< Four bands of bytes can only be red, green, blue and alpha.
  bool   seeksNuclei = false;         ///< A channel that is named after a nuclear stain is chosen by default.
  bool   measuresAllChannels = false; ///< Its table also has the channels that are not chosen.
  size_t weights = 0;                 ///< How many bands the user has weighted. If that is all of them, none is alpha.
};

using NoteTaker = std::function<void(const std::string &)>;

/** The bands that are used, with their meaning settled. */
struct BandChoice : BandLayout
{
  std::vector<unsigned> stored; ///< For each of them, the image's band that it is, from 0.
};

/** Settles which bands are used and what they mean. Bands are colour if the image or the user says so, or if they are
 * three unnamed bands of bytes. Whether a fourth such band is alpha is judged from its values, for which the start of
 * the image is read. It throws if they leave that in doubt. */
BandChoice
ChooseBands(const ImageSource &  image,
            const InputOptions & options,
            const ImageUse &     use,
            Spelling             spelling,
            const NoteTaker &    note);

/** Every channel of the image in its stored order, with alpha as `chosen` has settled it. */
BandChoice
AllChannels(const BandLayout & image, const BandChoice & chosen);

/** A name for each band but alpha: the given one, or else that of its colour, or else an empty one. */
std::vector<std::string>
ChannelNames(const BandLayout & layout, std::vector<std::string> given);

/** Pixels in a context's memory, with whatever had to be allocated for them. It must not outlive the context. */
struct PreparedPixels
{
  ConstPixels     values;
  const uint8_t * present = nullptr; ///< It is 0 for a missing pixel, and null if none is missing.
  std::vector<std::shared_ptr<const void>> owners = {};

  /** Room that lives as long as these pixels. Its owner points to it. */
  void *
  Allocate(Context & context, int64_t bytes);
};

/** The rules for the pixels of one image. Where there is nothing to do, they give the stored pixels themselves. */
class InputRules
{
public:
  /** For the image that is segmented. */
  InputRules(const ImageSource & image, BandChoice bands, const ImageUse & use);
  /** For a further image. Its missing pixels become 0, and it may have several bands only if they are equal. */
  InputRules(const ImageSource & image, ImageRole role, ElementType labelType, Spelling spelling = Spelling::Python);

  /** The type and the bands of the values. Scaled or combined bands are real, int8 becomes int16, and 64-bit integers
   * become double or are refused. */
  ElementType
  Type() const
  {
    return m_Type;
  }
  unsigned
  Bands() const
  {
    return m_Bands;
  }
  /** The stored bands that the values are made from. */
  const BandChoice &
  Choice() const
  {
    return m_Choice;
  }
  bool
  KeepsAlpha() const
  {
    return m_KeepsAlpha;
  }
  bool
  MayLackPixels() const
  {
    return m_MayLackPixels;
  }
  /** The most that Apply and filling allocate for a pixel. */
  uint64_t
  WorkBytes() const;
  /** Whether Apply takes only a context on the host. */
  bool
  NeedsHost() const;

  /** For zones, what the converted values stand for. It is complete once the whole image has been converted. */
  std::shared_ptr<const LabelIds>
  Ids() const
  {
    return m_Ids;
  }

  /** Converts `count` stored pixels in the context's memory. Missing pixels are found, but not filled. */
  PreparedPixels
  Apply(Context & context, PreparedPixels stored, int64_t count) const;

  /** Whether the chosen bands, but for alpha, differ in any of these stored pixels on the host. */
  bool
  BandsDiffer(ConstPixels stored, int64_t count) const;

  /** Throws unless these converted values on the host run from about 0 to 1. */
  void
  RequireProbabilities(const float * values, int64_t count) const;

private:
  void
  ConvertLabels(ConstPixels stored, const uint8_t * present, int64_t count, Pixels labels) const;

  std::string              m_Name;
  Spelling                 m_Spelling = Spelling::Python;
  ElementType              m_StoredType;
  unsigned                 m_StoredBands;
  BandChoice               m_Choice;
  ImageUse                 m_Use;
  std::optional<ImageRole> m_Role;
  ElementType              m_Type;
  unsigned                 m_Bands = 1;
  bool                     m_KeepsAlpha = false;
  bool                     m_Converts = false;
  bool                     m_MayLackPixels = false;
  /** The numbers that stand for zones outside 0 to 2^31, by the bits of their values. */
  std::shared_ptr<std::map<uint64_t, uint32_t>> m_OtherZones;
  std::shared_ptr<LabelIds>                     m_Ids;
};

/** Gives each missing pixel the value of the nearest present one in its row, or failing that in its column; of two, the
 * earlier. Smoothing would otherwise spread NaN, or see an edge around no-data. The values have one band and the given
 * shape. Returns a flag for each slice, which is 0 if nothing in it is present, so that it is still to be filled. */
std::vector<uint8_t>
FillWithinSlices(Context & context, Pixels values, const uint8_t * present, const Shape & shape);
} // namespace cudaseg
