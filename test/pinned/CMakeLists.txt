# SPDX-License-Identifier: Apache-2.0

find_package(ITK REQUIRED COMPONENTS ITKIOImageBase ITKIOJPEG ITKIOMeta ITKIONRRD ITKIOPNG)

# The driver is compiled once and linked twice. It spends its time compiling, not running.
add_library(pinned_itk_objects OBJECT itk_driver.cpp)
target_link_libraries(pinned_itk_objects PUBLIC cudaseg::itk_headers ${ITK_LIBRARIES})
target_include_directories(pinned_itk_objects SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_compile_definitions(pinned_itk_objects PRIVATE PINNED_RAY_TRACING=$<BOOL:${CUDASEG_RAY_TRACING}>)
target_compile_options(pinned_itk_objects PRIVATE -O0)
add_executable(pinned_itk)
target_link_libraries(pinned_itk PRIVATE pinned_itk_objects CudaSegmentation)
if(TARGET cudaseg_engine_emulated)
  add_executable(pinned_itk_emulated $<TARGET_OBJECTS:cudaseg_itk_objects>)
  target_link_libraries(pinned_itk_emulated PRIVATE pinned_itk_objects cudaseg_engine_emulated)
endif()

# Runs the tests of `file` that match `selection`, with the Python package from the folder `package`.
function(cudaseg_add_pinned_test name file selection package)
  if(NOT CUDASEG_RAY_TRACING)
    string(APPEND selection " and not raytrace")
  endif()
  add_test(NAME ${name}
    COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider --basetemp ${CMAKE_CURRENT_BINARY_DIR}/${name}
      ${CMAKE_CURRENT_SOURCE_DIR}/${file} -k "${selection}" ${ARGN})
  set_tests_properties(${name} PROPERTIES
    LABELS pinned
    ENVIRONMENT "CUDASEG_BIN=$<TARGET_FILE_DIR:cudaseg>;PYTHONPATH=${package}:${PROJECT_SOURCE_DIR}/test/apps")
endfunction()

set(package "${PROJECT_BINARY_DIR}/python")
cudaseg_add_pinned_test(pinned.engine test_engine.py test_ "${package}" "--engine='$<TARGET_FILE:pinned_engine>'")
set(fronts command itk)
if(CUDASEG_BUILD_PYTHON)
  list(APPEND fronts python)
endif()
foreach(front IN LISTS fronts)
  cudaseg_add_pinned_test(pinned.${front} test_hashes.py test_ "${package}" --front=${front} --backend=cpu)
  if(TARGET cudaseg_engine_emulated)
    cudaseg_add_pinned_test(emulated.pinned.${front} test_hashes.py test_ "${package}/emulated" --front=${front} --backend=cuda)
    cudaseg_add_pinned_test(emulated.pinned.real_images.${front} test_real_images.py test_the_${front} "${package}/emulated")
  endif()
endforeach()
if(CUDASEG_BUILD_PYTHON)
  cudaseg_add_pinned_test(pinned.random test_random_jobs.py test_ "${package}" --backend=cpu)
  if(TARGET cudaseg_engine_emulated)
    cudaseg_add_pinned_test(emulated.pinned.random test_random_jobs.py test_ "${package}/emulated" --backend=cuda)
    cudaseg_add_pinned_test(emulated.pinned.counts test_gpu_counts.py test_ "${package}/emulated")
  endif()
endif()
