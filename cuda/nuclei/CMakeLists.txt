set(vectorised process/process_cpu.cpp process/local_search_cpu.cpp map/resampling_cpu.cpp)
cudaseg_sources(
  HOST ${vectorised} budget.cpp find_nuclei.cpp nuclei.cpp options.cpp segmenter.cpp
    survey/models.cpp survey/scale.cpp survey/spots.cpp survey/survey.cpp survey/value_range.cpp
    process/overlaps_cpu.cpp
    tiles/checkpoint.cpp tiles/seams.cpp tiles/store.cpp tiles/tiles.cpp painting/painting.cpp
  DISPATCH process/dispatch.cpp
  DEVICE process/process.cu process/phases.cu)
cudaseg_sources(
  HOST geojson.cpp glass.cpp probability.cpp annotations/counts.cpp annotations/mask.cpp annotations/polygon_rows.cpp
    cells/cells.cpp cells/channel_means.cpp
  DISPATCH cells/dispatch.cpp
  DEVICE cells/growth.cu)

# It changes no value, and lets the compiler turn a choice between two numbers into a vector blend.
set_source_files_properties(${vectorised} DIRECTORY .. PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
