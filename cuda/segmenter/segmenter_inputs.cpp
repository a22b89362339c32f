// SPDX-License-Identifier: Apache-2.0
// The part of Segmenter that takes the images and reads them.

#include "cudaseg/segmenter/segmenter.h"
#include "runtime/message.h"
#include "segmenter/input/input_reader.h"

#include <utility>

namespace cudaseg
{
void
Segmenter::SetInputs(ImageSource image, Images others)
{
  // What the filter keeps stays, for a caller that knows that the images are the same.
  m_Counts.clear();
  DropLabels();
  m_RuleSettings.clear();
  m_Sources = others;
  m_Sources[""] = image;

  OptionList list = ListOptions();
  list.Check(settings.spelling);
  list.AddImage("mask", ImageRole::Mask, "");
  Pixels(nullptr, settings.labelType).Visit(LabelTypes{}, [](auto *) {});
  m_Inputs.clear();
  for (auto & [name, other] : others)
  {
    const std::optional<ImageRole> role = list.Find(name) != nullptr ? list.Find(name)->role : std::nullopt;
    if (!role)
    {
      throw Error(ErrorKind::InvalidInput, "this filter takes no image named " + name);
    }
    RequireSameSize(other, image);
    const InputRules rules(other, *role, settings.labelType, settings.spelling);
    m_Inputs[name] = std::make_shared<InputReader>(std::move(other), rules, role, false);
  }

  ImageUse     use = Use();
  InputOptions chosen = inputOptions;
  if (image.isPrepared)
  {
    use.skipsNonFinite = true;
    use.fillsMissing = use.needsColour = false;
    image.areChannels = true;
    chosen = {};
    chosen.channels = image.preparedChannels;
  }
  const InputRules rules(image, ChooseBands(image, chosen, use, settings.spelling, settings.note), use);
  m_Inputs[""] = std::make_shared<InputReader>(std::move(image), rules, std::nullopt, use.fillsMissing);
  Prepare();
  m_RuleSettings = RuleSettings();
}

Parameters
Segmenter::RuleSettings()
{
  OptionList list = ListOptions();
  inputOptions.AddTo(list);
  Parameters values = list.Values();
  values.emplace_back("label_type", uint64_t{ settings.labelType.bytes });
  return values;
}

void
Segmenter::Restart()
{
  m_BackendNote.clear();
  m_Counts.clear();
  Forget();
  if (!m_Sources.empty() && RuleSettings() != m_RuleSettings)
  {
    Images others = m_Sources;
    others.erase("");
    SetInputs(m_Sources.at(""), others);
    return;
  }
  // The settings, and options that are not listed, may still have changed. The notes have been given already.
  const std::shared_ptr<void> restore(
    nullptr, [this, note = std::exchange(settings.note, RunSettings().note)](void *) { settings.note = note; });
  Prepare();
}

const InputReader *
Segmenter::Input(const std::string & name) const
{
  const auto found = m_Inputs.find(name);
  Require(found != m_Inputs.end() || !name.empty(), "the segmenter has no image; call SetInputs");
  return found != m_Inputs.end() ? found->second.get() : nullptr;
}

const ImageSource &
Segmenter::Image() const
{
  return Input()->Source();
}

const BandChoice &
Segmenter::Bands() const
{
  return Input()->Rules().Choice();
}

bool
Segmenter::HasMask() const
{
  return Input("mask") != nullptr || Input()->Rules().MayLackPixels();
}

PreparedPixels
Segmenter::ReadImage(Context & context, const Window & box, int64_t margin) const
{
  const auto [first, end] = SliceRangeOf(box);
  const Shape    slices = Squeezed(box.whole);
  const int64_t  from = std::max<int64_t>(first - margin, 0);
  const int64_t  count = box.size.Count();
  PreparedPixels pixels =
    Input()->Read(context, margin > 0 ? SlicesOf(box.whole, from, std::min(end + margin, slices.nz)) : box);
  pixels.present = (ConstPixels(pixels.present) + (first - from) * slices.Slice()).As<uint8_t>();
  const ConstPixels mask = ReadOther(context, "mask", box, pixels);
  IntersectWith(context, pixels, static_cast<const uint8_t *>(mask.Data()), count);
  if (pixels.present == nullptr && HasMask() && count < box.whole.Count())
  {
    void * everywhere = pixels.Allocate(context, count);
    context.Fill(everywhere, 1, count);
    pixels.present = static_cast<const uint8_t *>(everywhere);
  }
  return pixels;
}

ConstPixels
Segmenter::ReadOther(Context & context, const std::string & name, const Window & box, PreparedPixels & held) const
{
  if (Input(name) == nullptr)
  {
    return static_cast<const uint32_t *>(nullptr);
  }
  const PreparedPixels other = Input(name)->Read(context, box);
  held.owners.insert(held.owners.end(), other.owners.begin(), other.owners.end());
  return other.values;
}

uint64_t
Segmenter::ReadBytes() const
{
  uint64_t bytes = Input("mask") != nullptr && Input()->Rules().MayLackPixels() ? 1 : 0; // The two combined.
  for (const auto & [name, input] : m_Inputs)
  {
    bytes += input->ReadBytes();
  }
  return bytes;
}

void
Segmenter::ReleaseSources() const
{
  for (const auto & [name, input] : m_Inputs)
  {
    if (input->Source().release)
    {
      input->Source().release();
    }
  }
}

bool
Segmenter::CanReadAtWill() const
{
  return std::all_of(
    m_Inputs.begin(), m_Inputs.end(), [](const auto & input) { return input.second->Source().canReadAtWill; });
}

Workload
Segmenter::GetWorkload() const
{
  const auto pixels = static_cast<uint64_t>(Image().shape.Count()) / settings.tasksAtOnce;
  uint64_t   bytes = Results() * settings.labelType.bytes;
  for (const auto & [name, input] : m_Inputs)
  {
    bytes += input->ValueBytes();
  }
  return { static_cast<double>(pixels) * SecondsPerPixel(), pixels * bytes, settings.device >= 0 };
}

Parameters
Segmenter::ParametersOf(const OptionList & list) const
{
  Parameters parameters = list.Values();
  for (const Option & option : list)
  {
    if (option.role)
    {
      parameters.emplace_back(option.name, Input(option.name) != nullptr);
    }
  }
  return parameters;
}
} // namespace cudaseg
