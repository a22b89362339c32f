// SPDX-License-Identifier: Apache-2.0
#include "io/gdal/gdal_scope.h"

#include "common/error.h"
#include "common/parallel.h"

#include <cpl_conv.h>
#include <cpl_http.h>
#include <cpl_string.h>
#include <fcntl.h>
#include <gdal_frmts.h>
#include <ogr_srs_api.h>
#include <unistd.h>

#include <mutex>

namespace cudaseg::app
{
namespace
{

void CPL_STDCALL
KeepFirstError(CPLErr severity, CPLErrorNum, const char * message)
{
  auto &     error = *static_cast<std::string *>(CPLGetErrorHandlerUserData());
  const bool lostTag = std::string_view(message).find(LostTagWarning) != std::string_view::npos;
  // Decoding in threads copies a TIFF's tags, and complains of those that the file leaves to their defaults.
  const bool isHarmless = std::string_view(message).find("_TIFFVSetField:/vsimem/") == 0;
  if ((severity >= CE_Failure || lostTag) && !isHarmless && error.empty())
  {
    error = message;
  }
}

void
RefuseNetwork()
{
  CPLError(CE_Failure, CPLE_NotSupported, "it names data on the network, which is never fetched");
}

/** A VRT or a side-car file may name any address. GDAL goes there through its file systems, its HTTP client, PROJ's
 * download of grids, or drivers with clients of their own, which RegisterGdalDrivers removes. */
void
GoOffline()
{
  VSIFilesystemPluginCallbacksStruct * const refusals = VSIAllocFilesystemPluginCallbacksStruct();
  refusals->open = [](void *, const char *, const char *) -> void * {
    RefuseNetwork();
    return nullptr;
  };
  refusals->stat = [](void *, const char *, VSIStatBufL *, int) { return -1; };
  constexpr std::string_view Local = "/vsimem/ /vsizip/ /vsigzip/ /vsitar/ /vsisubfile/ /vsistdout/";
  // GDAL keeps pointers to these.
  static CPLStringList prefixes(VSIGetFileSystemsPrefixes());
  prefixes.AddString("/vsicurl?"); // It is not listed.
  for (int i = 0; i < prefixes.size(); ++i)
  {
    if (Local.find(prefixes[i]) == std::string_view::npos)
    {
      VSIInstallPluginHandler(prefixes[i], refusals);
    }
  }
  VSIFreeFilesystemPluginCallbacksStruct(refusals);

  CPLHTTPSetFetchCallback(
    [](const char *, CSLConstList options, GDALProgressFunc, void *, CPLHTTPFetchWriteFunc, void *, void *) {
      if (CSLFetchNameValue(options, "CLOSE_PERSISTENT") == nullptr)
      {
        RefuseNetwork();
      }
      auto * const result = static_cast<CPLHTTPResult *>(CPLCalloc(1, sizeof(CPLHTTPResult)));
      result->nStatus = 1;
      return result;
    },
    nullptr);
  OSRSetPROJEnableNetwork(FALSE);
  CPLSetConfigOption("GDAL_VRT_ENABLE_PYTHON", "NO");
}

/** conda pads the folder that is compiled into PROJ with zeros, so PROJ finds its coordinate systems only in an
 * activated environment. Slicer activates none. As C strings, the folders lose the padding. */
void
TrimProjFolders()
{
  const CPLStringList folders(OSRGetPROJSearchPaths());
  OSRSetPROJSearchPaths(folders.List());
}

void
KeepLocalDrivers()
{
  constexpr std::string_view Local =
    " AAIGrid BMP COG DTED EHdr ENVI ERS GIF GPKG GTiff HFA JP2OpenJPEG JPEG MEM NITF PCIDSK PNG "
    "PNM RST SAGA SRTMHGT VRT WEBP ";
  for (int index = GDALGetDriverCount() - 1; index >= 0; --index)
  {
    GDALDriverH driver = GDALGetDriver(index);
    if (!Item(driver, GDAL_DCAP_RASTER).empty() &&
        Local.find(' ' + std::string(GDALGetDriverShortName(driver)) + ' ') == std::string_view::npos)
    {
      GDALDeregisterDriver(driver);
      GDALDestroyDriver(driver);
    }
  }
}

} // namespace

void
RegisterGdalDrivers()
{
  static std::once_flag once;
  std::call_once(once, [] {
    // A plugin that does not load is no fault of the file.
    const CPLErrorHandlerPusher quiet(CPLQuietErrorHandler);
    GDALAllRegister();
    KeepLocalDrivers();
  });
}

GdalScope::GdalScope()
{
  static std::once_flag once;
  std::call_once(once, [] {
    TrimProjFolders();
    GoOffline();
  });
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
