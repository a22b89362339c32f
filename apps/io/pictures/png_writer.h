// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/image_writer.h"

namespace cudaseg::app
{

/** Writes one slice of 8-bit or 16-bit grey or RGB. The spacing goes into an sCAL chunk, which is where ITK looks. */
std::unique_ptr<ImageWriter>
CreatePng(const Image & header, const OutputFile & file, std::uint64_t memoryBytes);

/** Whether CreatePng wrote the file, with this as its OutputFile::software. */
bool
IsPngOfSoftware(const std::filesystem::path & path, const std::string & software);

} // namespace cudaseg::app
