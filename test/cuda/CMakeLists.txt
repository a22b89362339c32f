if(UNIX)
  set(posix_tests runtime/fork_test.cpp)
endif()
cudaseg_add_tests(runtime LABEL engine
  SOURCES runtime/context_test.cpp runtime/memory_test.cpp runtime/mirror_test.cpp runtime/page_guard_test.cpp
    runtime/pool_test.cpp runtime/team_test.cpp runtime/workload_test.cpp ${posix_tests}
  EMULATED runtime/device_test.cpp)
cudaseg_add_tests(watershed LABEL engine
  SOURCES watershed/labelling_test.cpp watershed/streaming_test.cpp watershed/watershed_test.cpp
  EMULATED watershed/failure_test.cpp)
cudaseg_add_tests(region_growing LABEL engine SOURCES region_growing/region_growing_test.cpp)
cudaseg_add_tests(segmenter LABEL engine SOURCES segmenter/segmenter_test.cpp)
cudaseg_add_tests(measure LABEL engine SOURCES measure/measure_test.cpp polygons/polygons_test.cpp)
cudaseg_add_tests(nuclei LABEL engine
  SOURCES nuclei/cells_test.cpp nuclei/network_test.cpp nuclei/nuclei_test.cpp nuclei/real_faults_test.cpp
    nuclei/rules_test.cpp nuclei/tiles_test.cpp
  EMULATED nuclei/device_test.cpp)
if(CUDASEG_RAY_TRACING)
  cudaseg_add_tests(ray_tracing LABEL engine
    SOURCES ray_tracing/depth_test.cpp ray_tracing/ray_tracing_test.cpp ray_tracing/rules_test.cpp
            ray_tracing/strips_test.cpp ray_tracing/points_test.cpp ray_tracing/tracking_test.cpp
            ray_tracing/superpixels_test.cpp
    EMULATED ray_tracing/device_test.cpp)
endif()
add_subdirectory(filters)
