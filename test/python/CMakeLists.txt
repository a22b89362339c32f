set(topics arrays axes basins command dask depth examples filter_arguments filters geojson gpu_libraries lazy measure objects
  ome_zarr polygons running slides streaming tracker wheel xarray)
set(emulated_topics auto device filters_on_device measure_device)
if(CUDASEG_HAS_CUDA)
  list(APPEND topics ${emulated_topics})
endif()
foreach(topic IN LISTS topics)
  add_test(NAME python.${topic}
    COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider
      --basetemp ${CMAKE_CURRENT_BINARY_DIR}/${topic} ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  set(package "${PROJECT_BINARY_DIR}/python")
  if(topic IN_LIST emulated_topics)
    string(APPEND package /emulated)
  endif()
  set_tests_properties(python.${topic} PROPERTIES
    LABELS python
    ENVIRONMENT "CUDASEG_BIN=$<TARGET_FILE_DIR:cudaseg>;PYTHONPATH=${package}:${PROJECT_SOURCE_DIR}/test/apps")
endforeach()
add_test(NAME python.types COMMAND ${Python3_EXECUTABLE} -m mypy --cache-dir ${CMAKE_CURRENT_BINARY_DIR}/mypy
  ${PROJECT_BINARY_DIR}/python/cudaseg
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME python.style COMMAND ${Python3_EXECUTABLE} -m ruff check --no-cache python test/python
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(python.types python.style PROPERTIES LABELS python)
set_tests_properties(python.wheel PROPERTIES COST 1000)
set_tests_properties(python.gpu_libraries PROPERTIES SKIP_REGULAR_EXPRESSION "there is no GPU")
