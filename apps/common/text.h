// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace cudaseg::app
{

/** What some editors put before UTF-8 text. */
constexpr std::string_view ByteOrderMark = "\xEF\xBB\xBF";

/** Appends the shortest text that reads back as the same number, whatever the locale. */
template <typename T>
void
AppendNumber(std::string & text, T value)
{
  std::array<char, 32> digits;
  // Adding zero turns -0, which axis flips produce, into 0.
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value + T{}).ptr);
}

template <typename T>
std::string
FormatNumber(T value)
{
  std::string text;
  AppendNumber(text, value);
  return text;
}

/** Writes a number with leading zeros, so that it has at least `width` digits. */
inline std::string
PadNumber(std::uint64_t value, std::size_t width)
{
  const std::string digits = FormatNumber(value);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

/** Writes a number with four significant digits, which is enough for messages. */
inline std::string
FormatRounded(double value)
{
  std::array<char, 32> digits;
  return { digits.data(),
           std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::general, 4).ptr };
}

/** The words, with `separator` between them. */
template <typename TWords>
std::string
Join(const TWords & words, std::string_view separator = " ")
{
  std::string text;
  for (const auto & word : words)
  {
    text.append(text.empty() ? "" : separator).append(word);
  }
  return text;
}

/** The first `count` numbers of `values`. */
template <typename TValues>
std::string
JoinNumbers(const TValues & values, std::size_t count, std::string_view separator)
{
  std::string text;
  for (std::size_t i = 0; i < count; ++i)
  {
    text += i > 0 ? separator : "";
    AppendNumber(text, values[i]);
  }
  return text;
}

/** The number that is the whole of `word`, if it is one that T can hold. */
template <typename T>
std::optional<T>
ParseNumber(std::string_view word)
{
  word.remove_prefix(word.size() > 1 && word[0] == '+' ? 1 : 0);
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc{} && end == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

/** The number that follows the first occurrence of `key`, if there is one. */
inline std::optional<double>
NumberAfter(std::string_view text, std::string_view key)
{
  const auto at = text.find(key);
  double     value = 0;
  if (at == std::string_view::npos ||
      std::from_chars(text.data() + at + key.size(), text.data() + text.size(), value).ec != std::errc{})
  {
    return std::nullopt;
  }
  return value;
}

/** What lies between the first occurrence of `key` and the next `end`, or the end of the text. Empty without the key.
 */
inline std::string_view
TextAfter(std::string_view text, std::string_view key, char end)
{
  const auto at = text.find(key);
  text = at == std::string_view::npos ? std::string_view() : text.substr(at + key.size());
  return text.substr(0, text.find(end));
}

inline std::string
ToLower(std::string text)
{
  std::transform(text.begin(), text.end(), text.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; });
  return text;
}

inline bool
StartsWith(std::string_view text, std::string_view prefix)
{
  return text.substr(0, prefix.size()) == prefix;
}

inline bool
EndsWith(std::string_view text, std::string_view suffix)
{
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

/** Replaces each run of spaces and control characters with one space, and trims both ends. */
inline std::string
OneLine(std::string_view text)
{
  std::string line;
  for (const char c : text)
  {
    if (static_cast<unsigned char>(c) > ' ')
    {
      line += c;
    }
    else if (!line.empty() && line.back() != ' ')
    {
      line += ' ';
    }
  }
  return EndsWith(line, " ") ? line.substr(0, line.size() - 1) : line;
}

} // namespace cudaseg::app
