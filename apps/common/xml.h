// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

namespace cudaseg::app
{

/** Whether XML can hold the text, which must be UTF-8, with no control character but tabs and the ends of lines. */
bool
IsXmlText(std::string_view text);

enum class Quotes
{
  Escape,
  Keep ///< Only for the content of an element.
};

/** Escapes a text for use as the content of an element, or of an attribute in double quotes. */
std::string
EscapeXml(std::string_view text, Quotes quotes = Quotes::Escape);

} // namespace cudaseg::app
