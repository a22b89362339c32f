cudaseg_sources(
  HOST gaussian_cpu.cpp taps.cpp
  DISPATCH gaussian.cpp
  DEVICE gaussian.cu)
