# SPDX-License-Identifier: Apache-2.0

find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(Threads REQUIRED)

add_library(
  cudaseg_emulator STATIC
  src/address_space.cpp
  src/api_copies.cpp
  src/api_devices.cpp
  src/api_errors.cpp
  src/api_launch.cpp
  src/api_memory.cpp
  src/api_streams.cpp
  src/block.cpp
  src/controls.cpp
  src/crash_note.cpp
  src/fibre.cpp
  src/machine.cpp
  src/scheduler.cpp
  src/settings.cpp
  src/shared_memory.cpp
  src/static_shared.cpp
  src/streams.cpp
)
target_include_directories(cudaseg_emulator PUBLIC include)
target_compile_features(cudaseg_emulator PUBLIC cxx_std_17)
target_compile_definitions(cudaseg_emulator PUBLIC CUDASEG_EMULATED THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
target_link_libraries(cudaseg_emulator PRIVATE Boost::context Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(cudaseg_emulator PROPERTIES POSITION_INDEPENDENT_CODE ON)

find_path(CUDASEG_EMULATOR_THRUST_DIR thrust/sort.h PATH_SUFFIXES cccl REQUIRED)
mark_as_advanced(CUDASEG_EMULATOR_THRUST_DIR)

add_executable(
  cudaseg_emulator_test
  tests/device_functions_test.cpp
  tests/planted_launch_faults_test.cpp
  tests/planted_memory_faults_test.cpp
  tests/planted_races_test.cpp
  tests/planted_stream_faults_test.cpp
  tests/runtime_api_test.cpp
  tests/thrust_test.cpp
)
target_include_directories(cudaseg_emulator_test SYSTEM PRIVATE "${CUDASEG_EMULATOR_THRUST_DIR}")
target_link_libraries(cudaseg_emulator_test PRIVATE cudaseg_emulator GTest::gtest_main Threads::Threads)
gtest_discover_tests(
  cudaseg_emulator_test
  TEST_PREFIX "Emulator."
  DISCOVERY_MODE PRE_TEST
  PROPERTIES LABELS emulator
)
