cudaseg_sources(
  HOST objects_cpu.cpp
  DISPATCH objects.cpp
  DEVICE objects.cu)
