# SPDX-License-Identifier: Apache-2.0

# Only the IO modules that io/formats.cpp lists: each shared library adds to the start-up time of every run.
find_package(ITK REQUIRED COMPONENTS
  ITKCommon ITKGDCM ITKJPEG ITKNIFTI ITKPNG ITKZLIB
  ITKIOGDCM ITKIOGIPL ITKIOHDF5 ITKIOJPEG ITKIOMeta ITKIONRRD ITKIOVTK)
find_package(CLI11 2 CONFIG REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(GDAL 3.5 CONFIG QUIET)
if(NOT TARGET GDAL::GDAL) # Debian 12 has 3.6, whose package accepts no request but for 3.6.
  find_package(GDAL 3.5 MODULE QUIET)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^slicer/(launcher\\.cpp|extension/.*)$")
if(NOT TARGET GDAL::GDAL)
  list(FILTER sources EXCLUDE REGEX "^io/(gdal/.*|tiff/(tiff_(decoder|directories|geometry|ome|programs|reader|stack)|.*tiff_writer))\\.cpp$")
endif()
add_library(cudaseg_app OBJECT ${sources})
target_compile_features(cudaseg_app PRIVATE cxx_std_17)
target_include_directories(cudaseg_app PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ../cuda/include)
target_include_directories(cudaseg_app SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(cudaseg_app
  PUBLIC ${ITK_LIBRARIES} TIFF::TIFF Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

target_compile_definitions(cudaseg_app PRIVATE CUDASEG_WITH_GDAL=$<TARGET_EXISTS:GDAL::GDAL>)
if(TARGET GDAL::GDAL)
  target_link_libraries(cudaseg_app PUBLIC GDAL::GDAL)
else()
  message(STATUS "GDAL 3.5 or newer was not found: cudaseg will refuse TIFF files and polygons")
endif()

include(io/itk/itk_modules.cmake OPTIONAL)

target_compile_definitions(cudaseg_app PRIVATE CUDASEG_WITH_RAY_TRACING=$<BOOL:${CUDASEG_RAY_TRACING}>)

# These are slow to optimise, and none of their own code is hot.
set_source_files_properties(
  cli/arguments.cpp cli/command.cpp cli/option_text.cpp job/job_options.cpp outputs/report.cpp slicer/module.cpp
  slicer/panel.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
# These handle headers, names and messages, and have no loop over pixels or labels. -O1 compiles them a third faster.
file(GLOB lightly_optimised RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  commands/file_info.cpp commands/info.cpp commands/raytrace.cpp commands/watershed.cpp
  common/console.cpp common/output_files.cpp common/scratch_folder.cpp
  io/claims.cpp io/folder_reader.cpp io/formats.cpp io/image_output.cpp io/library_guard.cpp io/output_marks.cpp
  io/read_image.cpp io/dicom/dicom_stack.cpp io/dicom/dicom_tags.cpp io/gdal/crs.cpp io/gdal/gdal_reader.cpp
  io/gdal/gdal_scope.cpp io/grids/viewer_geometry.cpp io/itk/*.cpp io/mrc/mrc_header.cpp io/nifti/*_placement.cpp
  io/nifti/nifti_writer.cpp io/pictures/picture_reader.cpp io/raw/*header*.cpp io/raw/nrrd_axes.cpp
  io/tiff/tiff_geometry.cpp io/tiff/tiff_ome.cpp io/tiff/tiff_programs.cpp io/tiff/tiff_stack.cpp
  job/budget.cpp job/job.cpp job/job_inputs.cpp job/output_names.cpp job/*_files.cpp
  commands/measure.cpp job/measured_inputs.cpp
  outputs/polygons.cpp slicer/results.cpp tuning/search.cpp)
set_source_files_properties(${lightly_optimised}
  PROPERTIES COMPILE_OPTIONS $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang,AppleClang>>:-O1>)
if(CUDASEG_PRECOMPILE_HEADERS)
  cudaseg_precompile_standard_headers(cudaseg_app filesystem fstream map set sstream string_view variant)
endif()

add_executable(cudaseg)
target_link_libraries(cudaseg PRIVATE cudaseg_app cudaseg_core)
set_target_properties(cudaseg PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

include(GNUInstallDirs)
install(TARGETS cudaseg RUNTIME COMPONENT Runtime)
add_subdirectory(slicer)
