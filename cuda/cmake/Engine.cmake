# How the engine's sources become libraries.
#
# Each folder lists its sources as
#   HOST      CPU code, which is the same with CUDA and without
#   DISPATCH  entry points that choose a back end; they name the GPU's functions only in a build with CUDA
#   DEVICE    .cu files, for nvcc
#
# The sources form two parts. "core" is all that segmentation needs, and "everyday" is the other filters. The library
# cudaseg_engine has both. The command links cudaseg_core, so that it is built sooner. Python links cudaseg_everyday,
# which adds the other part to that, and is static even where cudaseg_engine is shared.

if(NOT DEFINED CUDASEG_HAS_CUDA)
  include("${CMAKE_CURRENT_LIST_DIR}/FindCuda.cmake")
endif()

# A wheel without ITK needs only those everyday filters that Python offers, which are built in any case.
set(_is_whole ON)
set(_is_plain_wheel OFF)
if(SKBUILD AND CUDASEG_ENGINE_ONLY)
  set(_is_whole OFF)
  set(_is_plain_wheel ON)
endif()
option(CUDASEG_EVERYDAY_FILTERS "Build the filters that segmentation does not use" ${_is_whole})
# It would hide a missing #include, so the developers' build goes without.
option(CUDASEG_PRECOMPILE_HEADERS "Compile the engine sooner, by precompiling standard headers" ${_is_plain_wheel})
option(CUDASEG_NATIVE_ONLY "Compile for this machine's processor alone, which is much sooner done" OFF)
find_package(hwy 1.3 QUIET CONFIG)

set(CUDASEG_VERSION 0.1.0)
set_property(GLOBAL PROPERTY CUDASEG_VERSION ${CUDASEG_VERSION})

set_property(GLOBAL PROPERTY CUDASEG_INCLUDE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/include")
set_property(GLOBAL PROPERTY CUDASEG_HAS_CUDA ${CUDASEG_HAS_CUDA})
include("${CMAKE_CURRENT_LIST_DIR}/UseEngine.cmake")

# For the engine itself and its tests. A public header is included as "cudaseg/watershed/watershed.h", and a private one
# as "watershed/run.h".
function(cudaseg_use_private_headers target)
  cudaseg_use_engine_headers(${target})
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH engine)
  target_include_directories(${target} PRIVATE "${engine}")
endfunction()

function(cudaseg_precompile_standard_headers target)
  set(headers algorithm array atomic cmath cstring functional limits memory mutex numeric optional string vector ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})

  # A header that was compiled at one level of optimisation is of no use at another.
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
    get_source_file_property(options "${source}" TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
    if(options MATCHES "-O")
      set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

set(cudaseg_part core)
function(cudaseg_sources)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "HOST;DISPATCH;DEVICE")
  foreach(kind HOST DISPATCH DEVICE)
    list(TRANSFORM arg_${kind} PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
    set_property(GLOBAL APPEND PROPERTY CUDASEG_${cudaseg_part}_${kind}_SOURCES ${arg_${kind}})
  endforeach()
endfunction()

# Appends what to link for a dependency. ITK's exported module finds no package of ours, so it gets the files, as does
# this build. Our own package names the target instead, and finds it on the user's machine.
function(cudaseg_append_dependency variable target)
  set(files ${ARGN})
  if(NOT CUDASEG_AS_ITK_MODULE)
    list(TRANSFORM files REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
    list(APPEND files "$<INSTALL_INTERFACE:${target}>")
  endif()
  set(${variable} ${${variable}} ${files} PARENT_SCOPE)
endfunction()

# Adds the object libraries cudaseg_<part>_host and cudaseg_<part>_device. The second has the entry points too.
function(cudaseg_add_part part)
  set(host cudaseg_${part}_host)
  get_property(sources GLOBAL PROPERTY CUDASEG_${part}_HOST_SOURCES)
  add_library(${host} OBJECT ${sources})
  cudaseg_use_private_headers(${host})
  # Only for `#pragma omp simd`, which needs no OpenMP library.
  target_compile_options(${host} PRIVATE -fopenmp-simd)
  target_compile_definitions(${host} PRIVATE CUDASEG_OPENMP_SIMD)
  # On x86 that leaves SSE2, SSE4, AVX2 and AVX-512. The sets between them gain nothing here.
  target_compile_definitions(${host} PRIVATE CUDASEG_VERSION="${CUDASEG_VERSION}"
    "HWY_DISABLED_TARGETS=(HWY_SSSE3|(HWY_AVX3-1))")
  if(CUDASEG_NATIVE_ONLY)
    target_compile_options(${host} PRIVATE -march=native)
    target_compile_definitions(${host} PRIVATE HWY_COMPILE_ONLY_STATIC)
  endif()
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # On Windows GCC keeps AVX vectors on a stack that it aligns only to 16 bytes, so an aligned move would crash.
    target_compile_options(${host} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
  if(hwy_FOUND)
    target_link_libraries(${host} PRIVATE hwy::hwy)
  else()
    target_include_directories(${host} BEFORE PRIVATE runtime/plain_vectors)
    target_compile_options(${host} PRIVATE -Wno-psabi)
  endif()

  set(device cudaseg_${part}_device)
  get_property(sources GLOBAL PROPERTY CUDASEG_${part}_DISPATCH_SOURCES)
  if(CUDASEG_HAS_CUDA)
    get_property(kernels GLOBAL PROPERTY CUDASEG_${part}_DEVICE_SOURCES)
    list(APPEND sources ${kernels})
  elseif(part STREQUAL core)
    list(APPEND sources runtime/device_absent.cpp)
  endif()
  add_library(${device} OBJECT ${sources})
  cudaseg_use_private_headers(${device})
  target_compile_definitions(${device} PRIVATE CUDASEG_WITH_CUDA=$<BOOL:${CUDASEG_HAS_CUDA}>)

  if(CUDASEG_PRECOMPILE_HEADERS)
    cudaseg_precompile_standard_headers(${host})
    cudaseg_precompile_standard_headers(${device})
    if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
      target_precompile_headers(${host} PRIVATE <immintrin.h>)
    endif()
  endif()
  set_property(GLOBAL APPEND PROPERTY CUDASEG_OBJECTS $<TARGET_OBJECTS:${host}> $<TARGET_OBJECTS:${device}>)
endfunction()

function(cudaseg_add_engine)
  cudaseg_add_part(core)
  get_property(objects GLOBAL PROPERTY CUDASEG_OBJECTS)
  add_library(cudaseg_core STATIC EXCLUDE_FROM_ALL ${objects})
  if(CUDASEG_EVERYDAY_FILTERS OR CUDASEG_BUILD_PYTHON)
    cudaseg_add_part(everyday)
    add_library(cudaseg_everyday STATIC EXCLUDE_FROM_ALL
      $<TARGET_OBJECTS:cudaseg_everyday_host> $<TARGET_OBJECTS:cudaseg_everyday_device>)
    set_target_properties(cudaseg_everyday PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None)
    target_link_libraries(cudaseg_everyday PUBLIC cudaseg_core)
  endif()
  get_property(objects GLOBAL PROPERTY CUDASEG_OBJECTS)
  add_library(cudaseg_engine ${objects})
  add_library(cudaseg::engine ALIAS cudaseg_engine)

  set(libraries)
  if(hwy_FOUND)
    get_target_property(highway hwy::hwy LOCATION)
    get_target_property(highway_sort hwy::hwy_contrib LOCATION)
    cudaseg_append_dependency(libraries hwy::hwy_contrib ${highway_sort})
    cudaseg_append_dependency(libraries hwy::hwy ${highway})
    set_property(GLOBAL PROPERTY CUDASEG_HIGHWAY_VERSION ${hwy_VERSION})
  else()
    message(STATUS "CudaSegmentation: Highway 1.3 was not found, so vectors are the compiler's own")
  endif()
  list(APPEND libraries ${CMAKE_DL_LIBS} pthread)
  set_property(GLOBAL PROPERTY CUDASEG_LINK_LIBRARIES ${libraries})
  if(CUDASEG_HAS_CUDA)
    # The static runtime loads the driver only when asked, so the program starts on a machine without one.
    find_package(CUDAToolkit REQUIRED)
    get_target_property(file CUDA::cudart_static LOCATION)
    cudaseg_append_dependency(libraries CUDA::cudart_static ${file})
    list(APPEND libraries ${CMAKE_DL_LIBS} rt pthread)
  endif()
  foreach(target cudaseg_core cudaseg_engine)
    cudaseg_use_engine_headers(${target})
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None)
    target_link_libraries(${target} PRIVATE ${libraries})
  endforeach()
endfunction()

# Installs the public headers as <destination>/cudaseg/.
function(cudaseg_install_headers destination)
  set(left_out)
  if(NOT CUDASEG_RAY_TRACING)
    set(left_out PATTERN ray_tracing EXCLUDE)
  endif()
  get_property(include_dir GLOBAL PROPERTY CUDASEG_INCLUDE_DIR)
  install(DIRECTORY "${include_dir}/cudaseg" DESTINATION "${destination}" COMPONENT Development ${left_out})
endfunction()

# Enters every folder here that has a CMakeLists.txt.
function(cudaseg_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS "*/CMakeLists.txt")
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()
