cudaseg_sources(
  HOST
    merging/basin_graph.cpp
    basins.cpp
    budget.cpp
    streaming/distributed.cpp
    descent/descent_cpu.cpp
    descent/directions_cpu.cpp
    merging/passes_cpu.cpp
    plateaus/plateaus_cpu.cpp
    run.cpp
    segmenter.cpp
    segmenter_table.cpp
    streaming/streamed.cpp
    streaming/plateau_sweeps.cpp
    streaming/seams.cpp
    streaming/stored_volume.cpp
    watershed_cpu.cpp
  DISPATCH watershed.cpp
  DEVICE descent/descent.cu descent/directions.cu merging/passes.cu plateaus/plateaus.cu watershed.cu)
