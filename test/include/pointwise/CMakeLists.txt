find_package(ITK REQUIRED COMPONENTS ITKCommon ITKImageIntensity ITKImageStatistics ITKThresholding)
include_directories(SYSTEM ${ITK_INCLUDE_DIRS})

# A source has one language in a folder, so the C++ compiler reads the .cu file through another.
set(functors_as_cxx "${CMAKE_CURRENT_BINARY_DIR}/user_functors.cpp")
file(CONFIGURE OUTPUT "${functors_as_cxx}" CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/user_functors.cu\"\n")

cudaseg_add_tests(itk_pointwise ITK LABEL itk LIBRARIES ${ITK_LIBRARIES}
  SOURCES pointwise_peer_test.cpp pointwise_pipeline_test.cpp
  EMULATED "${functors_as_cxx}")

target_sources(test_itk_pointwise PRIVATE "$<IF:$<BOOL:${CUDASEG_HAS_CUDA}>,user_functors.cu,${functors_as_cxx}>")
set_target_properties(test_itk_pointwise PROPERTIES CUDA_RUNTIME_LIBRARY None)
cudaseg_use_engine_headers(test_itk_pointwise)
cudaseg_use_engine_headers(test_itk_pointwise_emulated)
