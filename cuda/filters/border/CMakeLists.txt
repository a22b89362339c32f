cudaseg_sources(
  HOST padding_cpu.cpp
  DISPATCH padding.cpp
  DEVICE padding.cu)
