cudaseg_sources(
  HOST packing.cpp packing_cpu.cpp
  DEVICE packing.cu)
