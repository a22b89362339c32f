// SPDX-License-Identifier: Apache-2.0
// The names that the C++ fragments of the manual and the headers take for granted. They are read from the sample files.
#pragma once

#include "itkFlatStructuringElement.h"
#include "itkImageFileReader.h"
#include "itkImageFileWriter.h"
#include "itkRGBPixel.h"
#include "itkVectorImage.h"

using Image = itk::Image<float, 3>;
using Shorts = itk::Image<int16_t, 3>;
using Floats = Image;
using Bytes = itk::Image<uint8_t, 3>;
using Labels = itk::Image<uint32_t, 3>;

template <typename TImage>
typename TImage::Pointer
Read(const char * name)
{
  const auto file = itk::ImageFileReader<TImage>::New();
  file->SetFileName(name);
  file->Update();
  return file->GetOutput();
}

/** A fragment is the body of a derived class's member function. */
struct Given
{
  Given()
  {
    reader->SetFileName("scan.nii.gz");
    writer->SetFileName("labels.mha");
  }

  using Writer = itk::ImageFileWriter<itk::Image<uint32_t, 3>>;
  using Tile = itk::Image<itk::RGBPixel<uint8_t>, 2>;
  using Scene = itk::VectorImage<uint16_t, 2>;

  itk::ImageFileReader<Image>::Pointer reader = itk::ImageFileReader<Image>::New();
  itk::ImageFileReader<Image>::Pointer gradient = reader;
  Writer::Pointer                      writer = Writer::New();
  Shorts::Pointer                      shorts = Read<Shorts>("scan.nii.gz");
  Shorts::Pointer                      image = shorts;
  Floats::Pointer                      floats = Read<Floats>("scan.nii.gz");
  Bytes::Pointer                       mask = Read<Bytes>("scan.nii.gz");
  Labels::Pointer                      labels = Read<Labels>("scan.nii.gz");
  itk::Image<uint16_t, 2>::Pointer     depth = Read<itk::Image<uint16_t, 2>>("depth.png");
  Tile::Pointer                        tile = Read<Tile>("tile.png");
  Tile::Pointer                        photograph = tile;
  Scene::Pointer                       scene = Read<Scene>("scene.mha");
};
