// SPDX-License-Identifier: Apache-2.0

#include "cudaseg/segmenter/input_rules.h"

#include "runtime/message.h"
#include "segmenter/input/pixel_steps.h"

#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

namespace cudaseg
{
using namespace input;

namespace
{
constexpr ElementType Float = ElementType::Of<float>();
constexpr ElementType Double = ElementType::Of<double>();

/** The nearest type that the filters are compiled for. */
ElementType
Widened(ElementType type)
{
  return type.bytes == 8 ? Double : type == ElementType::Of<int8_t>() ? ElementType::Of<int16_t>() : type;
}

BandChoice
AllBands(const BandLayout & layout)
{
  BandChoice choice{ layout, std::vector<unsigned>(layout.bands) };
  std::iota(choice.stored.begin(), choice.stored.end(), 0U);
  return choice;
}

std::vector<BandRule>
RulesForBands(const BandChoice & choice, ElementType type)
{
  constexpr std::array<double, 3> Luminance{ 2125, 7154, 721 };
  std::vector<BandRule>           rules;
  for (unsigned band = 0; band < choice.bands; ++band)
  {
    double     noData = choice.NoDataOf(band).value_or(std::nan(""));
    const bool suffices = choice.isNoDataInAnyBand.value_or(noData < 0 || noData > 255);
    if (type == Float && std::isfinite(noData))
    {
      noData = std::clamp<double>(noData, std::numeric_limits<float>::lowest(), std::numeric_limits<float>::max());
    }
    const ValueScale scale = choice.ScaleOf(band);
    rules.push_back({ static_cast<int>(choice.stored[band]),
                      suffices,
                      noData,
                      scale.factor,
                      scale.offset,
                      choice.isRgb && band < 3 ? Luminance[band] : 1 });
  }
  return rules;
}

bool
HoldsLabels(const std::optional<ImageRole> & role)
{
  return role == ImageRole::Markers || role == ImageRole::Segments || role == ImageRole::Zones;
}

template <typename TLabel, typename T>
bool
IsLabel(T value)
{
  if constexpr (std::is_floating_point_v<T>)
  {
    return value >= 0 && value < std::ldexp(1.0, std::numeric_limits<TLabel>::digits) && value == std::floor(value);
  }
  else
  {
    return (value > 0 || value == 0) &&
           static_cast<std::make_unsigned_t<T>>(value) <= std::numeric_limits<TLabel>::max();
  }
}
} // namespace

BandChoice
AllChannels(const BandLayout & image, const BandChoice & chosen)
{
  BandChoice all = AllBands(image);
  all.hasAlpha = chosen.hasAlpha;
  all.noData = chosen.noData;
  return all.stored == chosen.stored ? chosen : all;
}

void *
PreparedPixels::Allocate(Context & context, int64_t bytes)
{
  const auto buffer = std::make_shared<Buffer<char>>(context, bytes);
  owners.emplace_back(buffer, buffer->Data());
  return buffer->Data();
}

InputRules::InputRules(const ImageSource & image, BandChoice bands, const ImageUse & use)
  : m_Name(image.name)
  , m_StoredType(image.type)
  , m_StoredBands(image.bands)
  , m_Choice(std::move(bands))
  , m_Use(use)
  , m_Type(Widened(image.type))
{
  const bool isGrey = use.combinesBands && m_Choice.ValueBands() > 1;
  if (isGrey || !m_Choice.scales.empty())
  {
    m_Type = image.type.bytes < 4 || image.type == Float ? Float : Double;
  }
  m_Use.skipsNonFinite = use.skipsNonFinite && !isGrey; // The grey value may not depend on every band.
  const bool isAsStored = m_Type == image.type && m_Choice.stored == AllBands(image).stored && m_Choice.scales.empty();
  m_KeepsAlpha = use.takesAlpha && m_Choice.hasAlpha && isAsStored;
  m_Bands = use.combinesBands ? 1 : m_KeepsAlpha ? m_Choice.bands : m_Choice.ValueBands();
  m_Converts = !isAsStored || m_Bands != image.bands;
  m_MayLackPixels = image.hasPresence || (m_Choice.hasAlpha && !m_KeepsAlpha) || m_Choice.HasNoData() ||
                    use.zeroIsMissing || (image.type.isFloat && !m_Use.skipsNonFinite);
}

InputRules::InputRules(const ImageSource & image, ImageRole role, ElementType labelType, Spelling spelling)
  : InputRules(image, AllBands(image), {})
{
  m_Role = role;
  m_Spelling = spelling;
  m_Use.allowsInfinity = true;
  // NaN stays in an image of measurements, where the filters know it. In a mask or in labels it is missing.
  m_Use.skipsNonFinite = role >= ImageRole::Measurements;
  m_Use.zeroIsMissing = role == ImageRole::Mask;
  m_Type = role == ImageRole::Mask      ? ElementType::Of<uint8_t>()
           : role == ImageRole::Markers ? labelType
           : HoldsLabels(role)          ? ElementType::Of<uint32_t>()
           : role == ImageRole::Depth   ? m_Type
                                        : Float;
  m_Bands = 1;
  m_Converts =
    !(m_Type == image.type) || image.bands > 1 || image.hasPresence || image.HasNoData() || !image.scales.empty();
  m_MayLackPixels = false;
  m_OtherZones = std::make_shared<std::map<uint64_t, uint32_t>>();
  m_Ids = std::make_shared<LabelIds>();
}

uint64_t
InputRules::WorkBytes() const
{
  const bool copies = m_Converts || (m_Use.fillsMissing && m_MayLackPixels);
  return (copies ? uint64_t{ m_Bands } * m_Type.bytes : 0) +
         (m_MayLackPixels || (m_Role && m_Converts && m_Role != ImageRole::Mask) ? 1 : 0);
}

bool
InputRules::NeedsHost() const
{
  return m_Role && m_Role != ImageRole::Mask && m_Converts && (HoldsLabels(m_Role) || m_StoredBands > 1);
}

bool
InputRules::BandsDiffer(ConstPixels stored, int64_t count) const
{
  const size_t                  bytes = m_StoredType.bytes;
  const std::vector<unsigned> & bands = m_Choice.stored;
  for (int64_t i = 0; m_Choice.ValueBands() > 1 && i < count; ++i)
  {
    const auto * pixel = static_cast<const char *>((stored + i * m_StoredBands).Data());
    for (unsigned band = 1; band < m_Choice.ValueBands(); ++band)
    {
      if (!std::equal(pixel + bands[0] * bytes, pixel + (bands[0] + 1) * bytes, pixel + bands[band] * bytes))
      {
        return true;
      }
    }
  }
  return false;
}

void
InputRules::RequireProbabilities(const float * values, int64_t count) const
{
  constexpr float Overshoot = 0.25F; // A map that was resampled may leave its range.
  const float *   stray =
    std::find_if(values, values + count, [](float value) { return value < -Overshoot || value > 1 + Overshoot; });
  if (stray == values + count)
  {
    return;
  }
  const std::string option =
    m_Spelling == Spelling::Itk ? "SetProbabilityMaximum" : Spell("probability_max", m_Spelling);
  throw Error(ErrorKind::InvalidInput,
              Message(m_Name,
                      " must run from 0 to 1, and holds ",
                      Rounded(*stray),
                      m_Choice.scales.empty() ? "" : " once it is scaled",
                      ", which is no probability; ",
                      *stray < 0 ? "apply a sigmoid to a network's logits"
                                 : "give its value for certainty with " + option + ", such as 100 or 255"));
}

void
InputRules::ConvertLabels(ConstPixels stored, const uint8_t * present, int64_t count, Pixels labels) const
{
  constexpr uint32_t FirstOtherZone = 1U << 31U;
  stored.Visit(StoredTypes{}, [&](auto * values) {
    labels.Visit(LabelTypes{}, [&](auto * out) {
      using Label = Pointee<decltype(out)>;
      const bool    areZones = m_Role == ImageRole::Zones;
      const int64_t stride = m_StoredBands;
      for (int64_t i = 0; i < count; ++i)
      {
        const auto value = present == nullptr || present[i] != 0 ? +values[i * stride] : 0;
        const auto real = static_cast<double>(value);
        if (IsLabel<Label>(value) && (!areZones || real < FirstOtherZone))
        {
          out[i] = static_cast<Label>(value);
          continue;
        }
        Require(areZones,
                m_Name,
                " holds ",
                value,
                ", which is no uint",
                8 * sizeof(Label),
                " label; use whole numbers from 0",
                m_Role == ImageRole::Markers && sizeof(Label) < 8 && real > 0 && real == std::floor(real)
                  ? ", or " + Spell("label_type", m_Spelling) + " uint64"
                  : "");
        Require(real == std::floor(real), m_Name, " holds ", value, ", which is no zone; use whole numbers");
        uint64_t bits = 0;
        std::memcpy(&bits, &value, sizeof value);
        const auto [zone, isNew] = m_OtherZones->try_emplace(bits, FirstOtherZone + m_OtherZones->size());
        if (isNew)
        {
          m_Ids->numbers[zone->second] = real;
        }
        out[i] = static_cast<Label>(zone->second);
      }
    });
  });
}

PreparedPixels
InputRules::Apply(Context & context, PreparedPixels stored, int64_t count) const
{
  Require(stored.values.Type() == m_StoredType, "a part of ", m_Name, " has another type than the whole");
  const bool isMask = m_Role == ImageRole::Mask;
  Require(!NeedsHost() || !BandsDiffer(stored.values, count),
          m_Name,
          HoldsLabels(m_Role) ? " holds colours, not labels; save it as one band of whole numbers, without a palette"
                              : " has bands that differ; save the one that is meant by itself");
  return Dispatch(context, [&](auto executor) {
    using Step = Steps<decltype(executor)>;
    const auto hasUnusable = [&] {
      return Step::HasUnusable(executor, stored.values, count * m_StoredBands, m_Use.allowsInfinity);
    };
    Require(m_StoredType.bytes < 8 || m_StoredType.isFloat || !(m_Type == Double) || !m_Choice.scales.empty() ||
              !hasUnusable(),
            m_Name,
            " holds ",
            m_StoredType.isSigned ? "int64" : "uint64",
            " values beyond 2^53, which no supported type holds exactly; rescale it or convert it to float64");
    const bool marks = (m_Choice.hasAlpha && !m_KeepsAlpha) || m_Choice.HasNoData() ||
                       (m_Use.zeroIsMissing && (!isMask || m_Converts)) ||
                       (m_StoredType.isFloat && !m_Use.skipsNonFinite && hasUnusable());
    const bool fills = m_Use.fillsMissing && (marks || stored.present != nullptr);
    if (!marks && !m_Converts && !fills)
    {
      return stored;
    }

    const Buffer<BandRule> bands(context, RulesForBands(m_Choice, m_StoredType));
    PixelRule rule{ bands.Data(), static_cast<int>(m_Choice.ValueBands()), static_cast<int>(m_StoredBands) };
    rule.alpha = m_Choice.hasAlpha ? static_cast<int>(m_Choice.stored.back()) : -1;
    rule.isScaled = !m_Choice.scales.empty();
    rule.allowsInfinity = m_Use.allowsInfinity;
    rule.keepsNonFinite = m_Use.skipsNonFinite;
    rule.zeroIsMissing = m_Use.zeroIsMissing;
    PreparedPixels result = stored;
    if (marks || fills) // What is filled must outlast the source's part, and so has its own flags.
    {
      auto *     present = static_cast<uint8_t *>(result.Allocate(context, count));
      const bool lacksAny = Step::MarkPresent(executor, rule, stored.values, count, stored.present, present);
      result.present = lacksAny || m_Use.zeroIsMissing ? present : nullptr;
    }
    if (isMask)
    {
      return PreparedPixels{ result.present, nullptr, result.owners };
    }
    if (!m_Converts && (!fills || result.present == nullptr))
    {
      return result;
    }

    const Pixels values(result.Allocate(context, count * m_Bands * m_Type.bytes), m_Type);
    if (m_Use.combinesBands && rule.count > 1)
    {
      rule.greyBands = m_Choice.isRgb ? 3 : rule.count;
      rule.totalWeight = m_Choice.isRgb ? 10000 : rule.count;
    }
    rule.count = m_Role ? 1 : rule.count;
    const uint8_t * keep = m_Role ? std::exchange(result.present, nullptr) : nullptr;
    HoldsLabels(m_Role) ? ConvertLabels(stored.values, keep, count, values)
                        : Step::Convert(executor, rule, stored.values, count, keep, values);
    result.values = { values.Data(), m_Type };
    return result;
  });
}

std::vector<uint8_t>
FillWithinSlices(Context & context, Pixels values, const uint8_t * present, const Shape & shape)
{
  return Dispatch(context,
                  [&](auto executor) { return Steps<decltype(executor)>::Fill(executor, values, present, shape); });
}
} // namespace cudaseg
