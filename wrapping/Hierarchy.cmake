# SPDX-License-Identifier: Apache-2.0
#
# SWIG needs every class between a filter and ITK's own. These macros wrap each such base once, in the first submodule
# that asks for it, and give it no name in the itk package. Images are named as ITK abbreviates them, such as IF3.

# Wraps itk::<class><<parameters>>. `suffix` tells its instantiations apart.
macro(cudaseg_wrap_base class suffix parameters)
  set(_base "itk${class}${suffix}")
  if(NOT _base MATCHES "^itkCuda") # Another of ITK's modules may wrap it under its own name.
    set(_base "itkCudaStock${class}${suffix}")
  endif()
  if(NOT _base IN_LIST cudaseg_wrapped_bases)
    list(APPEND cudaseg_wrapped_bases ${_base})
    itk_wrap_simple_type_swig_interface("itk::${class}< ${parameters} >" ${_base})
    itk_wrap_simple_type("itk::${class}< ${parameters} >" ${_base})
  endif()
endmacro()

# Sets `pair` to the template parameters for two images.
macro(cudaseg_set_pair input output)
  set(pair "${ITKT_${input}}, ${ITKT_${output}}")
endmacro()

# CudaResidentImageFilter and its base, over one of ITK's classes. `tag` abbreviates that class.
macro(cudaseg_wrap_resident_over input output tag parent)
  cudaseg_wrap_base(CudaResidentProcess ${tag}${input}${output} "${parent}")
  cudaseg_wrap_base(CudaResidentImageFilter ${tag}${input}${output} "${ITKT_${input}}, ${ITKT_${output}}, ${parent}")
endmacro()

# Each of the next three wraps a base class with all that it derives from, and sets `pair`.
macro(cudaseg_wrap_resident input output)
  cudaseg_set_pair(${input} ${output})
  # ITK wraps filters from a VectorImage to uint64 only if it wraps everything for that type.
  if("${input}${output}" MATCHES "^VI.*IUL[0-9]$" AND NOT "UL" IN_LIST WRAP_ITK_SCALAR)
    cudaseg_wrap_base(ImageToImageFilter ${input}${output} "${pair}")
  endif()
  cudaseg_wrap_resident_over(${input} ${output} "" "itk::ImageToImageFilter< ${pair} >")
endmacro()

macro(cudaseg_wrap_slab input output)
  cudaseg_wrap_resident(${input} ${output})
  cudaseg_wrap_base(CudaSlabImageFilter ${input}${output} "${pair}")
endmacro()

macro(cudaseg_wrap_in_place input output)
  cudaseg_set_pair(${input} ${output})
  cudaseg_wrap_resident_over(${input} ${output} P "itk::InPlaceImageFilter< ${pair} >")
  cudaseg_wrap_base(CudaResidentInPlaceImageFilter ${input}${output} "${pair}")
endmacro()

# Has New() of the class that is being wrapped choose uint64 labels for any input.
macro(cudaseg_default_to_wide_labels)
  file(READ "${CMAKE_CURRENT_SOURCE_DIR}/wide_labels.py" _code)
  string(APPEND ITK_WRAP_PYTHON_SWIG_EXT
    "%pythoncode %{\n${_code}\n"
    "from itk.support.template_class import itkTemplate as _itkTemplate\n"
    "_default_to_wide_labels(_itkTemplate('${WRAPPER_CLASS}'))\n%}\n")
endmacro()
