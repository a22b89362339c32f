set(vectorised net/net_cpu.cpp features/pixels_cpu.cpp)
cudaseg_sources(
  HOST ${vectorised} features/estimates.cpp net/strips.cpp options.cpp region_table.cpp segmenter.cpp sequence_cpu.cpp
       workspace.cpp
  DISPATCH ray_tracing.cpp
  DEVICE ray_tracing.cu)

# It changes no value, and lets the compiler turn a choice between two numbers into a vector blend.
set_source_files_properties(${vectorised} DIRECTORY .. PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
