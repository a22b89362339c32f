# SPDX-License-Identifier: Apache-2.0

# A test for each file, so that CTest can run them side by side.
file(GLOB topics CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM topics REPLACE "^test_(.*)\\.py$" "\\1")
if(NOT CUDASEG_RAY_TRACING)
  list(REMOVE_ITEM topics raytrace raytrace_video)
endif()
foreach(topic IN LISTS topics)
  add_test(NAME cli.${topic}
    COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider
      --basetemp ${CMAKE_CURRENT_BINARY_DIR}/${topic} ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set_tests_properties(cli.${topic} PROPERTIES
    LABELS cli
    ENVIRONMENT "CUDASEG_BIN=$<TARGET_FILE_DIR:cudaseg>;CUDASEG_SHARED_DATA=${CUDASEG_SHARED_DATA}")
endforeach()
# pytest succeeds when it skips everything.
set_tests_properties(cli.shared_data PROPERTIES SKIP_REGULAR_EXPRESSION "the shared test data is absent")
