find_package(GTest REQUIRED)
include(GoogleTest)
get_filename_component(default_data "${CMAKE_CURRENT_SOURCE_DIR}/../../shared/data" ABSOLUTE)
set(CUDASEG_SHARED_DATA "${default_data}" CACHE PATH "Real images; the tests that need them skip if it is absent")

add_subdirectory(emulator)

# The engine again, with its .cu files compiled as C++ for the emulator.
find_path(CUDASEG_THRUST_DIR thrust/version.h PATH_SUFFIXES cccl HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} REQUIRED)
function(cudaseg_emulate_sources)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
endfunction()
get_property(device_sources GLOBAL PROPERTY CUDASEG_DEVICE_SOURCES)
cudaseg_emulate_sources(${device_sources})
cudaseg_add_flavour(cudaseg_engine_emulated 1 ${device_sources})
target_include_directories(cudaseg_engine_emulated SYSTEM PRIVATE "${CUDASEG_THRUST_DIR}")
target_link_libraries(cudaseg_engine_emulated PUBLIC cudaseg_emulator)

add_library(cudaseg_test_support INTERFACE)
target_include_directories(cudaseg_test_support INTERFACE .)
target_compile_definitions(cudaseg_test_support INTERFACE CUDASEG_SHARED_DATA="${CUDASEG_SHARED_DATA}")
target_link_libraries(cudaseg_test_support INTERFACE GTest::gtest_main)
# Test code spends its time compiling, not running.
target_compile_options(cudaseg_test_support INTERFACE "$<$<CONFIG:Release>:-O1>")

# SOURCES are compiled once and linked twice: test_<name> runs them on the CPU and on a GPU if there is one, and
# test_<name>_emulated runs their CUDA cases on the emulator, along with the EMULATED sources.
function(cudaseg_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg ITK LABEL "SOURCES;EMULATED;LIBRARIES")
  set(libraries cudaseg_test_support ${arg_LIBRARIES})
  set(objects)
  if(arg_ITK)
    list(APPEND libraries cudaseg::itk_headers)
    set(objects $<TARGET_OBJECTS:cudaseg_itk_objects>)
  endif()
  if(arg_SOURCES)
    add_library(test_${name}_objects OBJECT ${arg_SOURCES})
    cudaseg_use_engine_headers(test_${name}_objects)
    target_link_libraries(test_${name}_objects PRIVATE ${libraries})
    list(APPEND objects $<TARGET_OBJECTS:test_${name}_objects>)
    add_executable(test_${name} ${objects})
    target_link_libraries(test_${name} PRIVATE cudaseg_engine ${libraries})
    gtest_discover_tests(test_${name} NO_PRETTY_TYPES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${arg_LABEL} TIMEOUT 600)
  endif()
  add_executable(test_${name}_emulated ${arg_EMULATED} ${objects})
  target_link_libraries(test_${name}_emulated PRIVATE cudaseg_engine_emulated ${libraries})
  gtest_discover_tests(test_${name}_emulated TEST_PREFIX emulated. TEST_FILTER "-*/Cpu.*:Cpu*"
    NO_PRETTY_TYPES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${arg_LABEL} TIMEOUT 600)
endfunction()

add_subdirectory(cuda)

if(TARGET CudaSegmentation)
  add_subdirectory(include)
endif()

if(TARGET cudaseg_app)
  add_executable(cudaseg-emulated $<TARGET_OBJECTS:cudaseg_itk_objects>)
  target_link_libraries(cudaseg-emulated PRIVATE cudaseg_app cudaseg_engine_emulated)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_subdirectory(apps)
endif()
