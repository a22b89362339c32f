cudaseg_sources(
  HOST descent_cpu.cpp directions_cpu.cpp plateaus_cpu.cpp watershed_cpu.cpp
  DISPATCH watershed.cpp
  DEVICE descent.cu directions.cu plateaus.cu watershed.cu)
