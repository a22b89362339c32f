set(vectorised process/process_cpu.cpp process/local_search_cpu.cpp map/resampling_cpu.cpp)
cudaseg_sources(
  HOST ${vectorised} find_nuclei.cpp budget.cpp tiles/checkpoint.cpp survey/models.cpp nuclei.cpp options.cpp
    process/overlaps_cpu.cpp
    painting/painting.cpp survey/scale.cpp tiles/seams.cpp survey/spots.cpp tiles/store.cpp survey/survey.cpp
    tiles/tiles.cpp
  DISPATCH process/dispatch.cpp
  DEVICE process/process.cu process/phases.cu)

# It changes no value, and lets the compiler turn a choice between two numbers into a vector blend.
set_source_files_properties(${vectorised} DIRECTORY .. PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
