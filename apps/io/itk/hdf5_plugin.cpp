// SPDX-License-Identifier: Apache-2.0
#include "io/itk/hdf5_plugin.h"

#include "itkHDF5ImageIO.h"

itk::ImageIOBase::Pointer
cudaseg::app::MakeHdf5ImageIO()
{
  return itk::HDF5ImageIO::New();
}

// NOLINTNEXTLINE(readability-identifier-naming): LoadPlugin looks for this name.
extern "C" const cudaseg::app::Hdf5Plugin cudaseg_hdf5_plugin{};
