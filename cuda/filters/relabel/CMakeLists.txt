cudaseg_sources(
  HOST relabel_cpu.cpp
  DISPATCH relabel.cpp
  DEVICE relabel.cu)
