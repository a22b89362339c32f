# The engine. It needs no ITK, and configures by itself: cmake -S cuda -B build-engine
cmake_minimum_required(VERSION 3.25)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(CudaSegmentationEngine LANGUAGES CXX)
  include(cmake/TopLevel.cmake)
endif()

include(cmake/Engine.cmake)
option(CUDASEG_RAY_TRACING "Build the ray-traced filter, whose paper declares a patent application; see NOTICE" ON)

cudaseg_sources(
  HOST
    runtime/backend.cpp
    runtime/context.cpp
    runtime/counters.cpp
    runtime/fingerprint.cpp
    runtime/instruction_set.cpp
    runtime/memory.cpp
    runtime/mirror.cpp
    runtime/page_guard.cpp
    runtime/parallel.cpp
    runtime/pool.cpp
    runtime/scratch_file.cpp
    runtime/scratch_stores.cpp
    runtime/team.cpp
    runtime/transfer.cpp
    runtime/version.cpp
    runtime/workload.cpp
  DEVICE runtime/device.cu)
add_subdirectory(runtime/platform)
add_subdirectory(primitives)
add_subdirectory(filters)
add_subdirectory(measure)
add_subdirectory(nuclei)
add_subdirectory(polygons)
add_subdirectory(region_growing)
add_subdirectory(segmenter)
add_subdirectory(watershed)
if(CUDASEG_RAY_TRACING)
  add_subdirectory(ray_tracing)
endif()

cudaseg_add_engine()

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  if(CUDASEG_BUILD_TESTS)
    add_subdirectory(../test test)
  endif()
  if(CUDASEG_BUILD_BENCHMARKS)
    add_subdirectory(../benchmark benchmark)
  endif()
endif()
