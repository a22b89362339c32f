# SPDX-License-Identifier: Apache-2.0

find_package(CUDAToolkit REQUIRED)
find_package(nlohmann_json 3 CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_path(CUDASEG_ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(CUDASEG_ZSTD_LIBRARY zstd REQUIRED)

# A program links this in place of the CUDA runtime.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ptx/*.cpp runtime/*.cpp)
add_library(cudaseg_emulator STATIC ${sources})
target_include_directories(cudaseg_emulator PUBLIC include PRIVATE .)
target_include_directories(cudaseg_emulator SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} "${CUDASEG_ZSTD_INCLUDE_DIR}")
# The interpreter's loops over a warp's lanes need the widest vectors that this machine has.
target_compile_options(cudaseg_emulator PRIVATE -march=native -ffp-contract=off -fno-math-errno -fno-trapping-math)
target_link_libraries(cudaseg_emulator PRIVATE "${CUDASEG_ZSTD_LIBRARY}" nlohmann_json::nlohmann_json Threads::Threads)
set_target_properties(cudaseg_emulator PROPERTIES CXX_STANDARD 20 POSITION_INDEPENDENT_CODE ON)

file(GLOB sources CONFIGURE_DEPENDS tests/*.cu)
add_executable(cudaseg_emulator_test ${sources})
cudaseg_use_private_headers(cudaseg_emulator_test)
target_link_libraries(cudaseg_emulator_test PRIVATE cudaseg_emulator GTest::gtest_main Threads::Threads)
gtest_discover_tests(cudaseg_emulator_test TEST_PREFIX "Emulator." DISCOVERY_MODE PRE_TEST PROPERTIES LABELS emulator)

add_executable(cudaseg-list-kernels checks/list_kernels.cpp)
target_link_libraries(cudaseg-list-kernels PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,cudaseg_engine_emulated>")
add_test(NAME Emulator.AcceptsEveryKernel COMMAND cudaseg-list-kernels)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME Emulator.Lambdas
  COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/checks/test_lambdas.py")
set_tests_properties(Emulator.Lambdas PROPERTIES
  ENVIRONMENT "CUDASEG_BUILD=${CMAKE_BINARY_DIR};CUDASEG_DEVICE_OBJECTS=$<JOIN:$<TARGET_OBJECTS:cudaseg_core_device>;$<TARGET_OBJECTS:cudaseg_everyday_device>,:>")
set_tests_properties(Emulator.AcceptsEveryKernel Emulator.Lambdas PROPERTIES LABELS emulator)
