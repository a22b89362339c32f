cudaseg_sources(
  HOST contact_sums.cpp label_sums.cpp measurer.cpp
    columns/band_statistics.cpp columns/principal_axes.cpp columns/surface.cpp columns/tables.cpp
    sums/label_coding.cpp sums/record_store.cpp sums/sweep_cpu.cpp
  DISPATCH sums/sweep.cpp
  DEVICE sums/sweep.cu)

# Packing a record's unlike fields into vectors keeps running sums in memory, and halves the speed for real numbers.
set_source_files_properties(sums/sweep_cpu.cpp DIRECTORY ..
  PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-fno-tree-slp-vectorize>)
