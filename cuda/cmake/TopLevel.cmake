# Settings for a build that this project leads, with or without ITK.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
if(CMAKE_CXX_COMPILER_LAUNCHER AND NOT DEFINED CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON) # ccache keeps nothing that was compiled with them.
endif()

option(CUDASEG_BUILD_TESTS "Build the tests (needs GoogleTest, and with CUDA also Zstandard and nlohmann_json)" OFF)
option(CUDASEG_BUILD_BENCHMARKS "Build the benchmarks and the GPU check" OFF)
option(CUDASEG_WARNINGS_AS_ERRORS "Stop at a compiler warning" OFF)

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
if(CUDASEG_WARNINGS_AS_ERRORS)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
  # Every kernel must fit 128 registers without spilling, so that enough of its warps run at once.
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--maxrregcount=128;-Xptxas=--warn-on-spills>")
endif()
if(CUDASEG_BUILD_TESTS)
  enable_testing()
endif()
