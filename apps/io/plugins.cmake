# SPDX-License-Identifier: Apache-2.0

# Builds the plugins that plugins.h describes. The command finds them by their path relative to itself.
set(built_plugins "${CMAKE_BINARY_DIR}/lib/cudaseg/plugins")
set(installed_plugins "${CMAKE_INSTALL_LIBDIR}/cudaseg/plugins")
file(RELATIVE_PATH to_built "${CMAKE_BINARY_DIR}/bin" "${built_plugins}")
file(RELATIVE_PATH to_installed "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/cudaseg/plugins")
set_property(SOURCE io/plugins.cpp APPEND PROPERTY COMPILE_DEFINITIONS
  CUDASEG_BUILT_PLUGINS="${to_built}" CUDASEG_INSTALLED_PLUGINS="${to_installed}")

add_custom_target(cudaseg_plugins)

# Takes the files that match `pattern` out of `sources`, and makes them a plugin that links `libraries`. If the target
# `heavy` is static, they stay in the command, because a plugin would have a second copy of the state that it shares.
function(cudaseg_add_plugin name pattern heavy libraries)
  get_target_property(file ${heavy} LOCATION)
  if(file MATCHES "\\.a$")
    target_link_libraries(cudaseg_app PUBLIC ${libraries})
    return()
  endif()
  set(own ${sources})
  list(FILTER own INCLUDE REGEX "${pattern}")
  list(REMOVE_ITEM sources ${own})
  set(sources ${sources} PARENT_SCOPE)

  set(plugin cudaseg_${name}_plugin)
  add_library(${plugin} MODULE ${own})
  cudaseg_compile_as_app(${plugin})
  target_link_libraries(${plugin} PRIVATE ${libraries})
  target_link_options(${plugin} PRIVATE LINKER:-z,now) # A missing function then fails the loading, and not a job.
  set_target_properties(${plugin} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${built_plugins}")
  if(CMAKE_INSTALL_RPATH) # Like the command, it looks first in the package's own folder of libraries.
    set_target_properties(${plugin} PROPERTIES INSTALL_RPATH "$ORIGIN/../..;${CMAKE_INSTALL_RPATH}")
  endif()
  install(TARGETS ${plugin} LIBRARY DESTINATION "${installed_plugins}" COMPONENT Runtime)
  add_dependencies(cudaseg_plugins ${plugin})
endfunction()

# Lets a program that links cudaseg_app load the plugins, which call its functions.
function(cudaseg_use_plugins program)
  set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(${program} cudaseg_plugins)
endfunction()
