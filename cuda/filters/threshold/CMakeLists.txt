cudaseg_sources(
  HOST bins.cpp threshold_cpu.cpp
  DISPATCH local_threshold.cpp threshold.cpp
  DEVICE threshold.cu)
