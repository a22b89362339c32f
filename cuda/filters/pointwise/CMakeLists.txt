cudaseg_sources(
  HOST pointwise_cpu.cpp rescale.cpp transform.cpp
  DISPATCH pointwise.cpp
  DEVICE pointwise.cu)

# GCC vectorises a choice between floating-point results only if neither can trap. No value depends on it.
set_source_files_properties(pointwise_cpu.cpp DIRECTORY ../.. PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
