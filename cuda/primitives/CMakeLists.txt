cudaseg_sources(
  HOST components_cpu.cpp crop_cpu.cpp scan.cpp
  DISPATCH crop.cpp
  DEVICE crop.cu scan.cu)
