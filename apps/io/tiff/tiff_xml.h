// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cpl_error.h>
#include <cpl_minixml.h>

#include <string>
#include <string_view>
#include <vector>

namespace cudaseg::app
{

/** The XML that a TIFF's description may hold, without the prefixes of its namespaces. Null if it is not XML. */
inline CPLXMLTreeCloser
ParseDescription(const std::string & text)
{
  const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
  CPLXMLTreeCloser            tree(CPLParseXMLString(text.c_str()));
  CPLStripXMLNamespace(tree.get(), nullptr, TRUE);
  return tree;
}

/** The elements of this name that are children of `parent`. */
inline std::vector<const CPLXMLNode *>
ChildElements(const CPLXMLNode * parent, std::string_view name)
{
  std::vector<const CPLXMLNode *> elements;
  for (const CPLXMLNode * child = parent->psChild; child != nullptr; child = child->psNext)
  {
    if (child->eType == CXT_Element && child->pszValue == name)
    {
      elements.push_back(child);
    }
  }
  return elements;
}

} // namespace cudaseg::app
