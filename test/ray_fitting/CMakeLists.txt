# SPDX-License-Identifier: Apache-2.0

add_subdirectory("${PROJECT_SOURCE_DIR}/tools/ray_fitting" tool)
add_test(NAME cli.ray_fitting
  COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/test_fit.py")
set(environment "CUDASEG_BIN=$<TARGET_FILE_DIR:cudaseg>" "CUDASEG_FITTING_LIBRARY=$<TARGET_FILE:ray_fitting>"
                "PYTHONPATH=${PROJECT_SOURCE_DIR}/tools/ray_fitting")
set_tests_properties(cli.ray_fitting PROPERTIES LABELS cli ENVIRONMENT "${environment}")
