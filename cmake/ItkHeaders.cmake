# The box filters and the convolution derive from templates in two more of ITK's modules. The modules are no
# dependencies, so that Python need not load them, and only a program that convolves links ITKConvolution.
function(cudaseg_append_base_class_folders variable)
  set(folders ${${variable}})
  foreach(module ITKImageFilterBase ITKConvolution)
    if(ITK_SOURCE_DIR)
      list(APPEND folders "${${module}_SOURCE_DIR}/include")
    else()
      list(APPEND folders ${${module}_INCLUDE_DIRS})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES folders)
  set(${variable} ${folders} PARENT_SCOPE)
endfunction()
