cudaseg_sources(
  HOST distance_cpu.cpp squares.cpp
  DISPATCH distance.cpp
  DEVICE distance.cu)
