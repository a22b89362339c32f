cudaseg_sources(
  HOST binary_cpu.cpp chords.cpp grey_cells.cpp grey_cpu.cpp grey_lines.cpp grey_rows.cpp
  DISPATCH morphology.cpp
  DEVICE binary.cu grey.cu)
