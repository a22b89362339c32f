// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/formats.h"

#include "itkImageIOBase.h"

namespace cudaseg::app
{

/** Chosen here rather than by ITK's factory, which goes by lower-case extensions and opens the file for each format.
 * The format must be available. */
itk::ImageIOBase::Pointer
MakeImageIO(Format format);

/** ITK's message without its "ITK ERROR: Class(0x...): " prefix. */
std::string
Cause(const itk::ExceptionObject & exception);

/** The image whose information `io` has read. `path` names it in messages. */
Image
HeaderOf(const itk::ImageIOBase & io, Format format, const std::filesystem::path & path, Notes & notes);

/** The fourth axis is time. Its length is 1 if there is none. */
std::size_t
FourthAxisLength(const itk::ImageIOBase & io);

/** ITK gives the time points of MINC as the bands of a voxel. */
bool
HasTimeInBands(const itk::ImageIOBase & io, Format format);

/** Where the samples of a VTK file start. */
std::uint64_t
VtkHeaderLength(const itk::ImageIOBase & io);

/** Sets the region that is read or written next. `time` is the index on a fourth axis, if there is one. */
void
SelectLayers(itk::ImageIOBase & io,
             const Geometry &   geometry,
             std::size_t        first,
             std::size_t        count,
             std::size_t        time = 0);

} // namespace cudaseg::app
