cudaseg_sources(
  HOST crop_cpu.cpp scan.cpp
  DISPATCH crop.cpp
  DEVICE crop.cu scan.cu)
