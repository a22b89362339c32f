# SPDX-License-Identifier: Apache-2.0
itk_wrap_module(CudaSegmentation)
include(Hierarchy.cmake)

# Of ITK's wrapped types, those that the engine is compiled for.
intersection(cudaseg_dimensions "2;3" "${ITK_WRAP_IMAGE_DIMS}")
intersection(cudaseg_scalars "F;D;UC;SS;US" "${WRAP_ITK_SCALAR}")
intersection(cudaseg_integers "UC;SS;US" "${WRAP_ITK_SCALAR}")
# The first is the default. uint64 images are always wrapped.
intersection(cudaseg_labels "US" "${WRAP_ITK_SCALAR}")
list(PREPEND cudaseg_labels UL)

# The inputs of filters that take bands, as ITK abbreviates them.
set(cudaseg_band_images)
foreach(d IN LISTS cudaseg_dimensions)
  foreach(t IN LISTS cudaseg_scalars)
    list(APPEND cudaseg_band_images I${t}${d})
    if(d EQUAL 2 OR t STREQUAL "F")
      list(APPEND cudaseg_band_images VI${t}${d})
    endif()
  endforeach()
  foreach(t RGBUC RGBAUC)
    if(d EQUAL 2 AND t IN_LIST WRAP_ITK_COLOR)
      list(APPEND cudaseg_band_images I${t}${d})
    endif()
  endforeach()
endforeach()

# Three filters have a base class in another of ITK's modules, and are wrapped if ITK has that module. Their bases are
# wrapped here too, so that Python need load nothing but ITKCommon.
foreach(module ITKImageFilterBase ITKConvolution)
  if(module IN_LIST ITK_MODULES_ENABLED)
    itk_module_use(${module})
    list(APPEND WRAPPER_LIBRARY_LINK_LIBRARIES ${${module}_LIBRARIES})
  else()
    message(STATUS "CudaSegmentation: ITK lacks ${module}, so the filters that derive from it are not wrapped")
  endif()
endforeach()

set(WRAPPER_SWIG_LIBRARY_FILES "${CMAKE_CURRENT_SOURCE_DIR}/itkCudaPythonTypemaps.i")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${WRAPPER_SWIG_LIBRARY_FILES} wide_labels.py)
itk_auto_load_and_end_wrap_submodules()

# The time is spent in the engine, so optimising this much generated code would only lengthen the build.
set_target_properties(CudaSegmentationPython PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)
target_compile_options(CudaSegmentationPython PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-Og>")
# The cudaseg package has an engine of its own, and may be in the same process.
target_link_options(CudaSegmentationPython PRIVATE "LINKER:--exclude-libs,$<TARGET_FILE_NAME:cudaseg_engine>")
set_target_properties(CudaSegmentationPython PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
