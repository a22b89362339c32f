if(CUDASEG_RAY_TRACING)
  cudaseg_add_tests(itk_ray_tracing ITK LABEL itk SOURCES ray_traced_filter_test.cpp)
endif()
