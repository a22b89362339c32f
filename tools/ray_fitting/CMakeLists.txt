# SPDX-License-Identifier: Apache-2.0

# The ray tracer's CPU code is compiled once more, with a copy of constants.h in which each real constant is a variable
# that fit.py can set. So the search runs the very code that ships, and needs no build for each trial.
cmake_path(SET stages NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../../cuda/ray_tracing")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${stages}/constants.h")
file(READ "${stages}/constants.h" header)
string(REGEX REPLACE "inline constexpr float ([^;]+);" "extern \"C\" { [[gnu::used]] inline float \\1; }" header "${header}")
file(CONFIGURE OUTPUT variables/ray_tracing/constants.h CONTENT "${header}" @ONLY)

set(sources features/estimates.cpp features/pixels_cpu.cpp net/net_cpu.cpp net/strips.cpp options.cpp sequence_cpu.cpp
            superpixels/clusters_cpu.cpp workspace.cpp)
list(TRANSFORM sources PREPEND "${stages}/")
add_library(ray_fitting MODULE trace.cpp ${sources})
foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
  set_property(TARGET ray_fitting PROPERTY ${property} "$<TARGET_PROPERTY:cudaseg_core_host,${property}>")
endforeach()
target_include_directories(ray_fitting BEFORE PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/variables")
target_link_libraries(ray_fitting PRIVATE cudaseg_core)
# Every instruction set gives the same labels, so one is enough.
target_compile_definitions(ray_fitting PRIVATE HWY_COMPILE_ONLY_STATIC)
target_compile_options(ray_fitting PRIVATE -fno-trapping-math)
set_target_properties(ray_fitting PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib" CXX_VISIBILITY_PRESET default CUDA_RUNTIME_LIBRARY None)
