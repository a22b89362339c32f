cudaseg_sources(
  HOST
    basin_graph.cpp
    basins.cpp
    budget.cpp
    distributed.cpp
    descent_cpu.cpp
    directions_cpu.cpp
    passes_cpu.cpp
    plateaus_cpu.cpp
    run.cpp
    streamed.cpp
    streaming/plateau_sweeps.cpp
    streaming/seams.cpp
    streaming/stored_volume.cpp
    watershed_cpu.cpp
  DISPATCH watershed.cpp
  DEVICE descent.cu directions.cu passes.cu plateaus.cu watershed.cu)
