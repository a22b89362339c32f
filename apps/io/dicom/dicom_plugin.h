// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "io/dicom/dicom_reader.h"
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
MakeDicomImageIO();

/** The command's way into the code that calls GDCM. */
struct DicomPlugin
{
  decltype(&OpenDicomFile)      openFile = OpenDicomFile;
  decltype(&OpenDicomSeries)    openSeries = OpenDicomSeries;
  decltype(&IsOtherDicomObject) isOtherObject = IsOtherDicomObject;
  decltype(&IsDicomLocalizer)   isLocalizer = IsDicomLocalizer;
  decltype(&MakeDicomImageIO)   makeImageIO = MakeDicomImageIO;
};

inline const DicomPlugin &
Dicom()
{
  static const void * const table = LoadPlugin("dicom", "DICOM files");
  return *static_cast<const DicomPlugin *>(table);
}

} // namespace cudaseg::app
