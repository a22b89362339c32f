# SPDX-License-Identifier: Apache-2.0

# They test the itk package that Python finds, so a wrapped one is chosen with PYTHONPATH. CTest prints no reason for a
# skip, which is why the name has it.
foreach(topic segmentation parameters everyday_filters residency)
  set(name "wrapping.${topic} (needs a wrapped ITK)")
  add_test(NAME "${name}"
    COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider
      --basetemp ${CMAKE_CURRENT_BINARY_DIR}/${topic} ${CMAKE_CURRENT_SOURCE_DIR}/test_itk_${topic}.py)
  set_tests_properties("${name}" PROPERTIES
    LABELS wrapping
    SKIP_REGULAR_EXPRESSION "no ITK with this module's wrapping"
    ENVIRONMENT "CUDASEG_BIN=$<TARGET_FILE_DIR:cudaseg>;CUDASEG_SHARED_DATA=${CUDASEG_SHARED_DATA}")
endforeach()
