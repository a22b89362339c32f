set(vectorised process/process_cpu.cpp process/local_search_cpu.cpp map/resampling_cpu.cpp)
cudaseg_sources(
  HOST ${vectorised} budget.cpp find_nuclei.cpp nuclei.cpp options.cpp segmenter.cpp
    survey/colours.cpp survey/large_nuclei.cpp survey/models.cpp survey/scale.cpp survey/survey.cpp
    survey/value_range.cpp
    map/held_source.cpp network/layer_cpu.cpp network/network.cpp process/overlaps_cpu.cpp
    tiles/checkpoint.cpp tiles/overlaps.cpp tiles/seams.cpp tiles/store.cpp tiles/tiles.cpp painting/painting.cpp
  DISPATCH process/dispatch.cpp
  DEVICE network/layer.cu process/process.cu process/phases.cu)
cudaseg_sources(
  HOST geojson.cpp glass.cpp probability.cpp annotations/counts.cpp annotations/mask.cpp
    cells/cells.cpp cells/channel_means.cpp
  DISPATCH cells/dispatch.cpp
  DEVICE cells/growth.cu)

# It changes no value, and lets the compiler turn a choice between two numbers into a vector blend.
set_source_files_properties(${vectorised} DIRECTORY .. PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

# The networks' weights are compiled in, as lists of words.
foreach(name tissue fluorescence)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS network/${name}.weights)
  file(READ network/${name}.weights digits HEX)
  string(REGEX REPLACE "(..)(..)(..)(..)" "0x\\4\\3\\2\\1,\n" words "${digits}")
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "${words}")
endforeach()
set_source_files_properties(network/network.cpp DIRECTORY .. PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
