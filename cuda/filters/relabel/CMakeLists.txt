cudaseg_sources(
  HOST relabel_cpu.cpp sweeps_cpu.cpp
  DISPATCH relabel.cpp
  DEVICE relabel.cu)
