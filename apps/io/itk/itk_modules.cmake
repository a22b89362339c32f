# SPDX-License-Identifier: Apache-2.0

# Lists the rarer ImageIO modules that this ITK has, for itk_modules.cpp. A shared library is loaded only when a file
# needs it, so that it adds nothing to the start-up time; a static one is linked.
set(declarations "")
set(rows "")
foreach(entry
    BioRad:ITKIOBioRad Bruker2dseq:ITKIOBruker GE4:ITKIOGE GE5:ITKIOGE GEAdw:ITKIOGE JPEG2000:ITKIOJPEG2000
    MINC:ITKIOMINC SiemensVision:ITKIOSiemens Stimulate:ITKIOStimulate)
  string(REPLACE ":" ";" entry ${entry})
  list(GET entry 0 name)
  list(GET entry 1 module)
  if(NOT module IN_LIST ITK_MODULES_ENABLED)
    continue()
  endif()
  set(library ${${module}_LIBRARIES}) # In ITK 6 the target with the module's name only stands for this one.
  get_target_property(type ${library} TYPE)
  if(type STREQUAL "SHARED_LIBRARY")
    string(APPEND rows "  Module{ \"${name}\", \"$<TARGET_SONAME_FILE_NAME:${library}>\", nullptr }, \\\n")
  else()
    target_link_libraries(cudaseg_app PUBLIC ${library})
    string(APPEND declarations "namespace itk { void ${name}ImageIOFactoryRegister__Private(); }\n")
    string(APPEND rows "  Module{ \"${name}\", nullptr, itk::${name}ImageIOFactoryRegister__Private }, \\\n")
  endif()
endforeach()
file(GENERATE OUTPUT generated/itk_module_list.h CONTENT "${declarations}#define CUDASEG_ITK_MODULES \\\n${rows}\n")
set_property(SOURCE io/itk/itk_modules.cpp APPEND PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
