// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

/** Loading GDAL, GDCM or HDF5 takes longer than many jobs do. So the code that calls each is a plugin: a shared library
 * that the command loads when a file first needs it. A plugin exports one table of its functions, and may itself call
 * any function of the command. Of the engine, that has only the files that its own code calls. io/plugins.cmake builds
 * the plugins. */
namespace cudaseg::app
{

/** Returns the table of the plugin `name`. If that cannot be loaded, the error says that `purpose` needs it. */
const void *
LoadPlugin(const std::string & name, const std::string & purpose);

} // namespace cudaseg::app
