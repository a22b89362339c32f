// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "itkImageFileReader.h"
#include "itkMetaImageIO.h"
#include "itkNiftiImageIO.h"

#include <filesystem>

namespace cudaseg::test
{
/** Reads a NIfTI or MetaImage volume, without ITK's factories. */
template <typename T>
typename itk::Image<T, 3>::Pointer
ReadVolume(const std::filesystem::path & path)
{
  const auto reader = itk::ImageFileReader<itk::Image<T, 3>>::New();
  if (path.extension() == ".mha")
  {
    reader->SetImageIO(itk::MetaImageIO::New());
  }
  else
  {
    reader->SetImageIO(itk::NiftiImageIO::New());
  }
  reader->SetFileName(path.string());
  reader->Update();
  typename itk::Image<T, 3>::Pointer image = reader->GetOutput();
  image->DisconnectPipeline();
  return image;
}
} // namespace cudaseg::test
