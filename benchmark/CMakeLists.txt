file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.cpp)
if(NOT CUDASEG_RAY_TRACING)
  list(FILTER cpu_sources EXCLUDE REGEX "/ray_tracing.cpp$")
  list(FILTER gpu_sources EXCLUDE REGEX "/ray_tracing.cpp$")
endif()

# The GPU check needs only the engine.
add_library(cudaseg_gpu_check OBJECT ${gpu_sources})
cudaseg_use_private_headers(cudaseg_gpu_check)
target_include_directories(cudaseg_gpu_check PRIVATE . ../test)
add_executable(cudaseg-gpu-check)
target_link_libraries(cudaseg-gpu-check PRIVATE cudaseg_gpu_check cudaseg_engine)

if(TARGET cudaseg_engine_emulated)
  add_executable(cudaseg-gpu-check-emulated)
  target_link_libraries(cudaseg-gpu-check-emulated PRIVATE cudaseg_gpu_check cudaseg_engine_emulated)
  add_test(NAME emulated.GpuCheck COMMAND cudaseg-gpu-check-emulated 40)
endif()

if(CUDASEG_BUILD_TESTS AND TARGET cudaseg_python AND CUDASEG_HAS_CUDA)
  include(gpu/Bundle.cmake)
  cudaseg_describe_bundle(gpu_bundle "" "")
  if(TARGET cudaseg_python_emulated)
    cudaseg_describe_bundle(gpu_bundle_emulated -emulated _emulated)
    add_subdirectory(../test/gpu_bundle gpu_bundle_tests)
  endif()
endif()

if(TARGET CudaSegmentation)
  find_package(ITK REQUIRED COMPONENTS
    ITKBinaryMathematicalMorphology ITKCommon ITKConnectedComponents ITKConvolution ITKDistanceMap ITKImageGradient
    ITKImageIntensity ITKImageStatistics ITKIOJPEG ITKIOMeta ITKIONIFTI ITKIOPNG ITKMathematicalMorphology ITKSmoothing
    ITKSuperPixel ITKThresholding ITKWatersheds)
  # ITK's filters are templates, so they are compiled here, with the same optimisation as the engine.
  add_executable(cudaseg-bench EXCLUDE_FROM_ALL ${cpu_sources})
  target_include_directories(cudaseg-bench PRIVATE . ../cuda ../test)
  target_include_directories(cudaseg-bench SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
  target_link_libraries(cudaseg-bench PRIVATE CudaSegmentation ${ITK_LIBRARIES})
endif()
