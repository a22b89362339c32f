// SPDX-License-Identifier: Apache-2.0
#include "slicer/messages.h"

#include "common/text.h"

#include <optional>

namespace cudaseg::app
{
namespace
{

std::optional<PanelWording> &
CurrentWording()
{
  static std::optional<PanelWording> wording;
  return wording;
}

/** Whether the position is between two characters of one word or flag. */
bool
IsInsideWord(std::string_view text, std::size_t position)
{
  const auto isOfWord = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  return position > 0 && position < text.size() && isOfWord(text[position - 1]) && isOfWord(text[position]);
}

} // namespace

void
UsePanelWording(PanelWording wording)
{
  CurrentWording() = std::move(wording);
}

bool
IsSlicerModule()
{
  return CurrentWording().has_value();
}

std::string
InPanelWords(const std::string & message)
{
  const std::optional<PanelWording> & wording = CurrentWording();
  if (!wording)
  {
    return message;
  }
  std::string reworded;
  for (std::size_t at = 0; at < message.size();)
  {
    const auto startsHere = [&](const auto & entry) {
      return StartsWith(std::string_view(message).substr(at), entry.first) && !IsInsideWord(message, at) &&
             !IsInsideWord(message, at + entry.first.size());
    };
    const auto found = std::find_if(wording->replacements.begin(), wording->replacements.end(), startsHere);
    const bool isFound = found != wording->replacements.end();
    reworded += isFound ? found->second : message.substr(at, 1);
    at += isFound ? found->first.size() : 1;
  }
  return reworded;
}

Notes
InPanelWords(const Notes & notes)
{
  const std::optional<PanelWording> & wording = CurrentWording();
  Notes                               reworded = wording ? wording->notes : Notes();
  reworded.insert(reworded.end(), notes.begin(), notes.end());
  for (std::string & note : reworded)
  {
    note = InPanelWords(note);
  }
  return reworded;
}

} // namespace cudaseg::app
