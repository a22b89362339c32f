# SPDX-License-Identifier: Apache-2.0

# Each shared library that the command links adds to the start-up time of every run, so the heavy ones go to plugins.
find_package(ITK REQUIRED COMPONENTS ITKGDCM ITKIOGDCM)
set(dicom_libraries ${ITK_LIBRARIES})
find_package(ITK REQUIRED COMPONENTS ITKIOHDF5)
set(hdf5_libraries ${ITK_LIBRARIES})
set(linked_modules ITKCommon ITKJPEG ITKNIFTI ITKPNG ITKZLIB ITKIOGIPL ITKIOJPEG ITKIOMeta ITKIONRRD ITKIOVTK)
find_package(ITK REQUIRED COMPONENTS ${linked_modules})
set(linked_libraries ${ITK_LIBRARIES})
find_package(ITK REQUIRED COMPONENTS ${linked_modules} ITKGDCM ITKIOGDCM ITKIOHDF5) # For the headers of all.
find_package(CLI11 2 CONFIG REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(GDAL 3.5 CONFIG QUIET)
if(NOT TARGET GDAL::GDAL) # Debian 12 has 3.6, whose package accepts no request but for 3.6.
  find_package(GDAL 3.5 MODULE QUIET)
endif()

include(GNUInstallDirs)

function(cudaseg_compile_as_app target)
  target_compile_features(${target} PRIVATE cxx_std_17)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ../cuda/include)
  target_include_directories(${target} SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
  target_compile_definitions(${target} PRIVATE
    CUDASEG_WITH_GDAL=$<TARGET_EXISTS:GDAL::GDAL> CUDASEG_WITH_RAY_TRACING=$<BOOL:${CUDASEG_RAY_TRACING}>)
endfunction()

add_library(cudaseg_app OBJECT)
cudaseg_compile_as_app(cudaseg_app)
target_link_libraries(cudaseg_app
  PUBLIC ${linked_libraries} TIFF::TIFF Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^slicer/(launcher\\.cpp|extension/.*)$")
include(io/plugins.cmake)
cudaseg_add_plugin(dicom "^io/dicom/" ${ITKIOGDCM_LIBRARIES} "${dicom_libraries}")
cudaseg_add_plugin(hdf5 "^io/itk/hdf5_plugin" ${ITKIOHDF5_LIBRARIES} "${hdf5_libraries}")
set(gdal_sources "^io/(gdal/.*|tiff/(tiff_(decoder|directories|geometry|ome|programs|reader|stack)|.*tiff_writer))\\.cpp$")
if(TARGET GDAL::GDAL)
  cudaseg_add_plugin(gdal "${gdal_sources}" GDAL::GDAL "GDAL::GDAL;TIFF::TIFF")
else()
  list(FILTER sources EXCLUDE REGEX "${gdal_sources}")
  message(STATUS "GDAL 3.5 or newer was not found: cudaseg will refuse TIFF files and polygons")
endif()
target_sources(cudaseg_app PRIVATE ${sources})

include(io/itk/itk_modules.cmake OPTIONAL)

# These are slow to optimise, and none of their own code is hot.
set_source_files_properties(
  cli/arguments.cpp cli/command.cpp cli/help.cpp cli/option_text.cpp job/job_options.cpp outputs/report.cpp slicer/module.cpp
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
  foreach(target cudaseg_app cudaseg_gdal_plugin)
    if(TARGET ${target})
      cudaseg_precompile_standard_headers(${target} filesystem fstream map set sstream string_view variant)
    endif()
  endforeach()
endif()

add_executable(cudaseg)
target_link_libraries(cudaseg PRIVATE cudaseg_app cudaseg_core)
set_target_properties(cudaseg PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
cudaseg_use_plugins(cudaseg)

install(TARGETS cudaseg RUNTIME COMPONENT Runtime)
add_subdirectory(slicer)
