// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/image_reader.h"
#include "io/itk/itk_image_io.h"
#include "io/itk/stand_in.h"
#include "io/raw/header_fields.h"

namespace cudaseg::app
{

/** Turns ITK's exceptions into ours. */
template <typename TCall>
auto
Decoding(const std::filesystem::path & path, const TCall & call)
{
  try
  {
    return call();
  }
  catch (const itk::ExceptionObject & exception)
  {
    throw DamagedFile(path, "it is truncated, corrupt or in an unsupported encoding (" + Cause(exception) + ")");
  }
}

/** Refuses a header that claims more than ITK could decode from its files. */
void
RequireRoom(const Image &                     header,
            Format                            format,
            const std::optional<TextHeader> & text,
            const std::filesystem::path &     path);

/** Has ITK decode the samples. `standIn` holds the file that it was given, if that is not `path`. */
ImageReader
DecodeWithItk(const itk::ImageIOBase::Pointer & io,
              const Image &                     header,
              Format                            format,
              const std::filesystem::path &     path,
              std::shared_ptr<StandIn>          standIn,
              std::optional<unsigned>           time);

} // namespace cudaseg::app
