cudaseg_sources(
  HOST components_cpu.cpp
  DISPATCH components.cpp
  DEVICE components.cu)
