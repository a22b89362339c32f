cudaseg_sources(
  HOST budget.cpp rounds/update_cpu.cpp rounds/weigh_cpu.cpp grower_cpu.cpp graph/model.cpp region_growing.cpp segmenter.cpp streaming/streamed.cpp
    streaming/strips.cpp
  DISPATCH grower.cpp
  DEVICE grower.cu rounds/edges.cu)

# It changes no value, and lets the compiler turn a choice between two numbers into a vector blend.
set_source_files_properties(rounds/choose_cpu.cpp DIRECTORY .. PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
