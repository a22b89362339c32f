// SPDX-License-Identifier: Apache-2.0
#include "cudaseg/polygons/layer.h"

#include "cudaseg/runtime/pool.h"
#include "polygons/polygon_rows.h"
#include "runtime/message.h"

#include <charconv>
#include <cmath>
#include <map>
#include <set>

namespace cudaseg
{
using polygons::PolygonRows;
using Value = PolygonLayer::Value;

namespace
{
bool
IsMissing(const Value & value)
{
  const double * const number = std::get_if<double>(&value);
  return number != nullptr ? std::isnan(*number) : value == Value() || value == Value("");
}

bool
AreDistinct(const std::vector<Value> & values)
{
  return std::none_of(values.begin(), values.end(), IsMissing) &&
         std::set(values.begin(), values.end()).size() == values.size();
}

bool
IsPlainId(const Value & value)
{
  const double * const number = std::get_if<double>(&value);
  return number != nullptr && *number >= 1 && *number <= INT32_MAX && *number == std::floor(*number);
}

std::string
TextOf(const Value & value)
{
  std::array<char, 32> digits{};
  const double * const number = std::get_if<double>(&value);
  return number == nullptr ? std::get<std::string>(value)
                           : std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), *number).ptr);
}

/** Numbers the different ids from 1, in the order of their first features. */
std::shared_ptr<LabelIds>
NumberIds(const std::vector<Value> & ids, std::vector<uint32_t> & numbers)
{
  const auto isText = [](const Value & id) { return std::holds_alternative<std::string>(id); };
  const bool hasTexts = std::any_of(ids.begin(), ids.end(), isText);
  auto       meanings = std::make_shared<LabelIds>();
  if (hasTexts)
  {
    meanings->texts = { "" };
  }
  else if (std::any_of(ids.begin(), ids.end(), [](const Value & id) { return std::get<double>(id) <= 0; }))
  {
    meanings->numbers[0] = std::nan(""); // 0 may be an id, so it cannot also mean that there is none.
  }
  std::map<Value, uint32_t> known;
  for (size_t i = 0; i < ids.size(); ++i)
  {
    const auto [entry, isNew] = known.try_emplace(ids[i], static_cast<uint32_t>(known.size() + 1));
    numbers[i] = entry->second;
    if (isNew && hasTexts)
    {
      meanings->texts.push_back(TextOf(ids[i]));
    }
    else if (isNew)
    {
      meanings->numbers[numbers[i]] = std::get<double>(ids[i]);
    }
  }
  return meanings;
}
} // namespace

bool
PolygonLayer::LooksLikeId(std::string name)
{
  std::transform(name.begin(), name.end(), name.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; });
  return name == "label" || name == "zone" || (name.size() >= 2 && name.substr(name.size() - 2) == "id");
}

const PolygonLayer::Attribute *
PolygonLayer::Ids() const
{
  std::string names;
  for (const Attribute & attribute : attributes)
  {
    if (idField.empty()
          ? LooksLikeId(attribute.name) && attribute.values.size() == features.size() && AreDistinct(attribute.values)
          : attribute.name == idField)
    {
      Require(attribute.values.size() == features.size() &&
                std::none_of(attribute.values.begin(), attribute.values.end(), IsMissing),
              "a feature of ",
              name,
              " has no value for '",
              attribute.name,
              "'; fill it in, or choose another attribute");
      return &attribute;
    }
    names += (names.empty() ? "; it has " : ", ") + attribute.name;
  }
  Require(idField.empty(), name, " has no attribute '", idField, "'", names);
  return nullptr;
}

ImageSource
PolygonLayer::Draw(const Shape & image) const
{
  const auto shapes = std::make_shared<std::vector<PolygonRows>>(polygons::PlaceOnImage(features, image, name));

  ImageSource           drawn;
  std::vector<uint32_t> numbers(features.size());
  const Attribute *     ids = Ids();
  if (ids != nullptr && !std::all_of(ids->values.begin(), ids->values.end(), IsPlainId))
  {
    drawn.ids = NumberIds(ids->values, numbers);
  }
  for (size_t i = 0; !drawn.ids && i < numbers.size(); ++i)
  {
    numbers[i] =
      ids != nullptr ? static_cast<uint32_t>(std::get<double>(ids->values[i])) : static_cast<uint32_t>(i + 1);
  }
  drawn.name = name;
  drawn.shape = image;
  drawn.type = ElementType::Of<uint32_t>();
  drawn.heldBytes = sizeof(uint32_t);
  drawn.read = [shapes, numbers](Context &, const Window & window) {
    const auto   block = std::make_shared<Block>(HostPlace, window.size.Count() * sizeof(uint32_t));
    auto * const pixels = static_cast<uint32_t *>(block->Data());
    std::fill_n(pixels, window.size.Count(), 0);
    for (size_t i = 0; i < numbers.size(); ++i)
    {
      (*shapes)[i].Fill(polygons::BoxOf(window), numbers[i], pixels);
    }
    return ImagePart{ pixels, window, HostPlace, nullptr, block };
  };
  return drawn;
}
} // namespace cudaseg
