set(vectorised birth_death_cpu.cpp climb_cpu.cpp resampling_cpu.cpp)
cudaseg_sources(
  HOST ${vectorised} birth_death.cpp budget.cpp checkpoint.cpp models.cpp nuclei.cpp options.cpp overlaps_cpu.cpp
    painting.cpp scale.cpp seams.cpp spots.cpp store.cpp survey.cpp tiles.cpp value_range.cpp
  DISPATCH dispatch.cpp
  DEVICE birth_death.cu phases.cu)

# It changes no value, and lets the compiler turn a choice between two numbers into a vector blend.
set_source_files_properties(${vectorised} DIRECTORY .. PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
