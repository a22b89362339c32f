cudaseg_sources(
  HOST expansion_cpu.cpp
  DISPATCH expansion.cpp
  DEVICE expansion.cu)
