// SPDX-License-Identifier: Apache-2.0
#include "io/gdal_scope.h"

#include "common/error.h"
#include "common/parallel.h"

#include <cpl_conv.h>
#include <fcntl.h>
#include <gdal_frmts.h>
#include <unistd.h>

namespace cudaseg::app
{
namespace
{

void CPL_STDCALL
KeepFirstError(CPLErr severity, CPLErrorNum, const char * message)
{
  auto &     error = *static_cast<std::string *>(CPLGetErrorHandlerUserData());
  const bool lostTag = std::string_view(message).find(LostTagWarning) != std::string_view::npos;
  if ((severity >= CE_Failure || lostTag) && error.empty())
  {
    error = message;
  }
}

} // namespace

GdalScope::GdalScope()
{
  GDALRegister_GTiff();
  CPLSetConfigOption("GDAL_NUM_THREADS", std::to_string(ThreadCount()).c_str());
  // Otherwise a truncated JPEG tile is only a warning, and comes back grey.
  CPLSetConfigOption("GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE");
  // Each block passes once, so a larger cache would only be a second copy of the image.
  GDALSetCacheMax64(GIntBig{ 64 } << 20);
  CPLPushErrorHandlerEx(KeepFirstError, &m_Error);
}

GdalScope::~GdalScope()
{
  CPLPopErrorHandler();
}

void
CloseWritten(Dataset & dataset, const OutputFile & file)
{
  dataset.reset();
  const int   descriptor = open(file.staged.c_str(), O_WRONLY | O_CLOEXEC);
  const off_t size = descriptor >= 0 ? lseek(descriptor, 0, SEEK_END) : -1;
  const bool  hasRoom = size >= 0 && write(descriptor, "", 1) == 1 && ftruncate(descriptor, size) == 0;
  const int   cause = errno;
  if (descriptor >= 0)
  {
    close(descriptor);
  }
  if (!hasRoom)
  {
    throw WriteFailure(file.name, std::generic_category().message(cause));
  }
}

std::string
Item(GDALMajorObjectH object, const char * name, const char * domain)
{
  const char * const value = GDALGetMetadataItem(object, name, domain);
  return value != nullptr ? value : "";
}

GDALDataType
ToGdalType(SampleType type)
{
  // By name, because the enumerators for int8 and 64-bit integers are recent. The lookup ignores case.
  return type == SampleType::UInt8 ? GDT_Byte : GDALGetDataTypeByName(NameOf(type).c_str());
}

} // namespace cudaseg::app
