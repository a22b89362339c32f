find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# pip asks for the stable ABI with its setting wheel.py-api.
set(abi)
if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()

set(sources src/array.cpp src/module.cpp src/nuclei_tiles.cpp src/segmenter.cpp src/slides.cpp src/watershed_slabs.cpp)
list(APPEND sources src/measurer.cpp src/polygons.cpp)

list(APPEND sources src/filter_call.cpp src/filters.cpp)

# Leaves a package that can be imported from `folder`.
function(cudaseg_add_python target engine folder)
  nanobind_add_module(${target} NB_STATIC ${abi} NB_SUPPRESS_WARNINGS NB_DOMAIN cudaseg ${ARGN} ${sources})
  cudaseg_use_private_headers(${target})
  target_compile_definitions(${target} PRIVATE CUDASEG_WITH_RAY_TRACING=$<BOOL:${CUDASEG_RAY_TRACING}>)
  target_link_libraries(${target} PRIVATE ${engine})
  # PyTorch has its own CUDA runtime, and ITK's wrapping its own engine.
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY "${folder}/cudaseg" INSTALL_RPATH_USE_LINK_PATH ON)
  # Every build links the Python files that there are now, and removes the links to those that are gone.
  add_custom_target(${target}_files VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND cp -Rsf "${CMAKE_CURRENT_SOURCE_DIR}/cudaseg" "${folder}"
    COMMAND find "${folder}/cudaseg" -xtype l -delete)
  add_dependencies(${target} ${target}_files)
endfunction()

cudaseg_add_python(cudaseg_python cudaseg_everyday "${CMAKE_CURRENT_BINARY_DIR}")
set(stub "${CMAKE_CURRENT_BINARY_DIR}/cudaseg/_engine.pyi")
add_custom_command(TARGET cudaseg_python POST_BUILD BYPRODUCTS "${stub}" VERBATIM
  COMMAND "${Python_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/write_stub.py" "${CMAKE_CURRENT_BINARY_DIR}/cudaseg")
install(FILES "${stub}" DESTINATION cudaseg COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS cudaseg_python LIBRARY DESTINATION cudaseg COMPONENT python EXCLUDE_FROM_ALL)
if(TARGET cudaseg_engine_emulated)
  cudaseg_add_python(cudaseg_python_emulated cudaseg_engine_emulated "${CMAKE_CURRENT_BINARY_DIR}/emulated" NOSTRIP)
endif()
