// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/plugins.h"

namespace itk
{
class ImageIOBase;
template <typename TObject>
class SmartPointer;
} // namespace itk

namespace cudaseg::app
{

itk::SmartPointer<itk::ImageIOBase>
MakeHdf5ImageIO();

/** The command's way into the code that calls HDF5. */
struct Hdf5Plugin
{
  decltype(&MakeHdf5ImageIO) makeImageIO = MakeHdf5ImageIO;
};

inline const Hdf5Plugin &
Hdf5()
{
  static const void * const table = LoadPlugin("hdf5", "HDF5 files");
  return *static_cast<const Hdf5Plugin *>(table);
}

} // namespace cudaseg::app
