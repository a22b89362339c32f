cudaseg_sources(
  HOST bins.cpp threshold_cpu.cpp
  DISPATCH threshold.cpp
  DEVICE threshold.cu)
