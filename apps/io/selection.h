// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "common/error.h"
#include "io/image_reader.h"

namespace cudaseg::app
{

// These apply --time, --spacing and --channel to an image that has been opened. `path` is for messages.

/** Refuses a file with several time points unless one is chosen, and a choice that the file does not have. */
void
RequireOneTimePoint(const ImageReader & reader, const ReadOptions & options, const std::filesystem::path & path);

/** Sets the spacing that the user gave. Slices whose distance is still unknown are put one pixel apart, with a note. */
void
ChooseSpacing(ImageReader & reader, const ReadOptions & options, const std::filesystem::path & path, Notes & notes);

/** Keeps the chosen bands, in the order given, and any alpha. */
void
ChooseChannels(ImageReader & reader, const ReadOptions & options, const std::filesystem::path & path);

/** A name for each band but alpha: the file's, or else that of its colour, or else an empty one. */
std::vector<std::string>
ChannelNames(const ImageReader & reader);

/** The image as a source that reads on from its start, which is enough to choose its bands. A pipe is kept in
 * `scratch` if it is read. */
ImageSource
SourceOfStart(ImageReader & reader, const std::filesystem::path & path, const std::filesystem::path & scratch);

} // namespace cudaseg::app
