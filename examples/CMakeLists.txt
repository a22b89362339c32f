find_package(ITK REQUIRED COMPONENTS ITKCommon ITKImageGrid ITKImageSources)
include_directories(SYSTEM ${ITK_INCLUDE_DIRS})

set(CMAKE_CUDA_RUNTIME_LIBRARY None) # The engine brings it.

# A program of your own needs only add_executable and target_link_libraries(... CudaSegmentation). Here each example is
# compiled once and linked twice, so that the tests can also run it on the emulator and check its transfers.
function(add_example name source result transfers)
  add_library(example_${name}_objects OBJECT ${source})
  target_link_libraries(example_${name}_objects PUBLIC cudaseg::itk_headers ${ITK_LIBRARIES})
  add_executable(example_${name})
  target_link_libraries(example_${name} PRIVATE example_${name}_objects CudaSegmentation)
  if(CUDASEG_BUILD_TESTS)
    add_test(NAME Example.${name} COMMAND example_${name} ${ARGN})
    set_tests_properties(Example.${name} PROPERTIES LABELS examples PASS_REGULAR_EXPRESSION "${result}")
  endif()
  if(TARGET cudaseg_engine_emulated)
    add_executable(example_${name}_emulated $<TARGET_OBJECTS:cudaseg_itk_objects>)
    target_link_libraries(example_${name}_emulated PRIVATE example_${name}_objects cudaseg_engine_emulated)
    add_test(NAME emulated.Example.${name} COMMAND example_${name}_emulated ${ARGN})
    set_tests_properties(emulated.Example.${name} PROPERTIES
      LABELS examples ENVIRONMENT CUDASEG_BACKEND=cuda PASS_REGULAR_EXPRESSION "${result}.*${transfers}")
  endif()
endfunction()

add_example(mixed_pipeline mixed_pipeline.cpp "From 0 to 255" "uploads: 2 .*downloads: 2 ")
add_example(split_objects split_objects.cpp "^3 objects, with the labels 1 2 3 " "uploads: 1 .*downloads: 1 ")
add_example(own_filter own_filter/main.cpp "^0 0 7 7 7 0 0 0 " "uploads: 1 .*downloads: 1 ")
add_example(plugin plugin.cpp "^cancelled at the first progress.progress 1, 64 labels, from 1 to 64 " "downloads: 1 ")
if(CUDASEG_RAY_TRACING)
  add_example(depth_video depth_video.cpp "^3 planes.*median.*worst" "uploads: 3 .*downloads: 0 " 3 160)
  if(CUDASEG_BUILD_TESTS)
    add_test(NAME Example.depth_video_labels COMMAND example_depth_video 8 160)
    set_tests_properties(Example.depth_video_labels PROPERTIES
      LABELS examples PASS_REGULAR_EXPRESSION "Plane 2 was first seen 8 frames ago. It is 0.[56][0-9] m by 0.[56][0-9] m")
  endif()
endif()

cudaseg_add_kernels(example_own_filter_objects own_filter/local_range.cu)
