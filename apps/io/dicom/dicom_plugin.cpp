// SPDX-License-Identifier: Apache-2.0
#include "io/dicom/dicom_plugin.h"

#include "itkGDCMImageIO.h"

itk::ImageIOBase::Pointer
cudaseg::app::MakeDicomImageIO()
{
  return itk::GDCMImageIO::New();
}

// NOLINTNEXTLINE(readability-identifier-naming): LoadPlugin looks for this name.
extern "C" const cudaseg::app::DicomPlugin cudaseg_dicom_plugin{};
