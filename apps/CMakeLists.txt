# SPDX-License-Identifier: Apache-2.0

# Only the IO modules that io/formats.cpp lists: each shared library adds to the start-up time of every run.
find_package(ITK REQUIRED COMPONENTS
  ITKCommon ITKGDCM ITKNIFTI ITKPNG ITKZLIB
  ITKIOBMP ITKIOGDCM ITKIOGIPL ITKIOHDF5 ITKIOJPEG ITKIOMRC ITKIOMeta ITKIONRRD ITKIOVTK)
find_package(CLI11 2 CONFIG REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(GDAL 3.5 CONFIG QUIET)

add_library(cudaseg_app OBJECT
  main.cpp
  commands/arguments.cpp
  commands/grow.cpp
  commands/grow_pipeline.cpp
  commands/info.cpp
  commands/job.cpp
  commands/job_inputs.cpp
  commands/nuclei.cpp
  commands/nuclei_inputs.cpp
  commands/nuclei_pipeline.cpp
  commands/option_types.cpp
  commands/score.cpp
  commands/tune.cpp
  commands/watershed.cpp
  commands/watershed_pipeline.cpp
  common/console.cpp
  common/output_files.cpp
  common/parallel.cpp
  common/scratch_folder.cpp
  image/conversion.cpp
  image/geometry.cpp
  image/image.cpp
  image/length_unit.cpp
  image/missing_values.cpp
  io/deflate.cpp
  io/dicom_reader.cpp
  io/file_bytes.cpp
  io/file_writer.cpp
  io/formats.cpp
  io/image_output.cpp
  io/image_reader.cpp
  io/itk_codecs.cpp
  io/library_guard.cpp
  io/nifti_reader.cpp
  io/nifti_writer.cpp
  io/openslide_library.cpp
  io/png_reader.cpp
  io/png_writer.cpp
  io/raw_reader.cpp
  io/raw_writer.cpp
  io/read_image.cpp
  io/slide.cpp
  io/text_headers.cpp
  io/tiff_directories.cpp
  outputs/csv.cpp
  outputs/label_set.cpp
  outputs/nucleus_files.cpp
  outputs/outlines.cpp
  outputs/polygons.cpp
  outputs/preview.cpp
  outputs/report.cpp
  outputs/rows.cpp
  outputs/segments.cpp
  outputs/table.cpp
  scoring/matching.cpp
  streaming/box_store.cpp
  streaming/budget.cpp
  streaming/input.cpp
  tuning/disparity.cpp
  tuning/search.cpp)
target_include_directories(cudaseg_app PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(cudaseg_app SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_libraries(cudaseg_app
  PUBLIC cudaseg::itk_headers ${ITK_LIBRARIES} Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

target_compile_definitions(cudaseg_app PRIVATE CUDASEG_WITH_GDAL=$<TARGET_EXISTS:GDAL::GDAL>)
if(TARGET GDAL::GDAL)
  target_sources(cudaseg_app PRIVATE
    io/crs.cpp io/gdal_scope.cpp io/tiff_geometry.cpp io/tiff_reader.cpp io/tiff_writer.cpp
    io/tiled_tiff_writer.cpp io/vector_writer.cpp)
  target_link_libraries(cudaseg_app PUBLIC GDAL::GDAL)
else()
  message(STATUS "GDAL 3.5 or newer was not found: cudaseg will refuse TIFF files and polygons")
endif()

target_compile_definitions(cudaseg_app PRIVATE CUDASEG_WITH_RAY_TRACING=$<BOOL:${CUDASEG_RAY_TRACING}>)
if(CUDASEG_RAY_TRACING)
  target_sources(cudaseg_app PRIVATE commands/raytrace.cpp commands/raytrace_pipeline.cpp outputs/regions.cpp)
endif()

# These are slow to optimise, and none of their own code is hot.
set_source_files_properties(
  commands/arguments.cpp commands/grow_pipeline.cpp commands/nuclei_pipeline.cpp commands/option_types.cpp
  commands/raytrace_pipeline.cpp commands/watershed_pipeline.cpp outputs/report.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)

add_executable(cudaseg)
target_link_libraries(cudaseg PRIVATE cudaseg_app CudaSegmentation)
set_target_properties(cudaseg PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
