set(vectorised net/net_cpu.cpp features/pixels_cpu.cpp superpixels/clusters_cpu.cpp)
cudaseg_sources(
  HOST ${vectorised} features/estimates.cpp net/strips.cpp options.cpp segmenter.cpp sequence_cpu.cpp
       workspace.cpp
  DISPATCH ray_tracing.cpp
  DEVICE ray_tracing.cu)

# It changes no value, and lets the compiler turn a choice between two numbers into a vector blend.
set_source_files_properties(${vectorised} DIRECTORY .. PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

cudaseg_sources(HOST table/columns.cpp table/outline.cpp table/region_table.cpp table/surfaces.cpp)
cudaseg_sources(
  HOST camera.cpp points/camera_fit.cpp
  DISPATCH points/points.cpp
  DEVICE points/points.cu)
cudaseg_sources(
  HOST tracking/matching.cpp tracking/motion.cpp tracking/tracker.cpp tracking/tracking_cpu.cpp video.cpp
  DISPATCH tracking/frame_memory.cpp
  DEVICE tracking/tracking.cu)
