// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/gdal_plugin.h"

// NOLINTNEXTLINE(readability-identifier-naming): LoadPlugin looks for this name.
extern "C" const cudaseg::app::GdalPlugin cudaseg_gdal_plugin{};
