cudaseg_sources(
  HOST
    budget.cpp
    graph/model.cpp
    grower_cpu.cpp
    region_growing.cpp
    rounds/update_cpu.cpp
    rounds/weigh_cpu.cpp
    scale/choice.cpp
    scale/row_sums_cpu.cpp
    segmenter.cpp
    segmenter_table.cpp
    streaming/streamed.cpp
    streaming/strips.cpp
  DISPATCH grower.cpp scale/survey.cpp
  DEVICE grower.cu rounds/edges.cu scale/row_sums.cu)

# It changes no value, and lets the compiler turn a choice between two numbers into a vector blend.
set_source_files_properties(rounds/weigh_cpu.cpp DIRECTORY .. PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
