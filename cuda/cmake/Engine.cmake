# How the engine's sources become libraries.
#
# The engine has three flavours: with CUDA, without it, and on the tests' emulator. Each folder lists its sources as
#   HOST      compiled once, for all flavours
#   DISPATCH  entry points that choose a back end; compiled for each flavour
#   DEVICE    .cu files; compiled by nvcc, or as C++ for the emulator

if(NOT DEFINED CUDASEG_HAS_CUDA)
  include("${CMAKE_CURRENT_LIST_DIR}/FindCuda.cmake")
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)

# A wheel without ITK has no use for the everyday filters, and the rest can do without Highway.
set(_is_whole ON)
if(SKBUILD AND CUDASEG_ENGINE_ONLY)
  set(_is_whole OFF)
endif()
option(CUDASEG_EVERYDAY_FILTERS "Build the filters that segmentation does not use (needs Highway)" ${_is_whole})
if(CUDASEG_EVERYDAY_FILTERS)
  find_package(hwy REQUIRED CONFIG)
else()
  find_package(hwy 1.3 QUIET CONFIG)
endif()

set(CUDASEG_VERSION 0.1.0)

# Headers are included as "cudaseg/...": the folder's own name would collide with the CUDA Toolkit's <cuda/...>.
set(_include_dir "${CMAKE_CURRENT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${_include_dir}")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${_include_dir}/cudaseg" SYMBOLIC)
set_property(GLOBAL PROPERTY CUDASEG_INCLUDE_DIR "${_include_dir}")

# Usage requirements of any code that includes the engine's rules. Fused multiply-add would change labels.
function(cudaseg_use_engine_headers target)
  get_property(include_dir GLOBAL PROPERTY CUDASEG_INCLUDE_DIR)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${include_dir}>")
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--extended-lambda;--expt-relaxed-constexpr;-Xcompiler=-ffp-contract=off>")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CUDA_STANDARD 17)
endfunction()

function(cudaseg_sources)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "HOST;DISPATCH;DEVICE")
  foreach(kind HOST DISPATCH DEVICE)
    list(TRANSFORM arg_${kind} PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
    set_property(GLOBAL APPEND PROPERTY CUDASEG_${kind}_SOURCES ${arg_${kind}})
  endforeach()
endfunction()

# One flavour, with the given device layer. An imported target is visible only where it was found.
function(cudaseg_add_flavour name with_cuda)
  get_property(dispatch GLOBAL PROPERTY CUDASEG_DISPATCH_SOURCES)
  add_library(${name} ${dispatch} ${ARGN} $<TARGET_OBJECTS:cudaseg_host>)
  cudaseg_use_engine_headers(${name})
  target_compile_definitions(${name} PRIVATE CUDASEG_WITH_CUDA=${with_cuda})
  get_property(libraries GLOBAL PROPERTY CUDASEG_LINK_LIBRARIES)
  target_link_libraries(${name} PRIVATE ${libraries})
endfunction()

function(cudaseg_add_engine)
  get_property(host GLOBAL PROPERTY CUDASEG_HOST_SOURCES)
  add_library(cudaseg_host OBJECT ${host})
  cudaseg_use_engine_headers(cudaseg_host)
  target_link_libraries(cudaseg_host PRIVATE OpenMP::OpenMP_CXX)
  # On x86 that leaves SSE2, SSE4, AVX2 and AVX-512. The sets between them gain nothing here.
  target_compile_definitions(cudaseg_host PRIVATE CUDASEG_VERSION="${CUDASEG_VERSION}"
    "HWY_DISABLED_TARGETS=(HWY_SSSE3|(HWY_AVX3-1))")

  # Paths, not imported targets, so that ITK's exported module needs no find_package of ours.
  if(hwy_FOUND)
    target_link_libraries(cudaseg_host PRIVATE hwy::hwy)
    get_target_property(highway hwy::hwy LOCATION)
    get_target_property(highway_sort hwy::hwy_contrib LOCATION)
  else()
    message(STATUS "CudaSegmentation: Highway 1.3 was not found, so vectors are the compiler's own")
    target_include_directories(cudaseg_host BEFORE PRIVATE runtime/plain_vectors)
    target_compile_options(cudaseg_host PRIVATE -Wno-psabi)
  endif()
  set(libraries ${highway_sort} ${highway} ${OpenMP_CXX_LIBRARIES} pthread)
  set_property(GLOBAL PROPERTY CUDASEG_LINK_LIBRARIES ${libraries})

  if(CUDASEG_HAS_CUDA)
    get_property(device GLOBAL PROPERTY CUDASEG_DEVICE_SOURCES)
    cudaseg_add_flavour(cudaseg_engine 1 ${device})
    # The static runtime loads the driver only when asked, so the program starts on a machine without one.
    find_package(CUDAToolkit REQUIRED)
    get_target_property(runtime CUDA::cudart_static LOCATION)
    set_target_properties(cudaseg_engine PROPERTIES CUDA_RUNTIME_LIBRARY None)
    target_link_libraries(cudaseg_engine PRIVATE ${runtime} ${CMAKE_DL_LIBS} rt pthread)
  else()
    cudaseg_add_flavour(cudaseg_engine 0 "${CMAKE_CURRENT_SOURCE_DIR}/runtime/device_absent.cpp")
  endif()
  add_library(cudaseg::engine ALIAS cudaseg_engine)
endfunction()

# Enters every folder here that has a CMakeLists.txt.
function(cudaseg_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS "*/CMakeLists.txt")
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()
