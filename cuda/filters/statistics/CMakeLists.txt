cudaseg_sources(
  HOST order_free_sum.cpp statistics_cpu.cpp
  DISPATCH statistics.cpp
  DEVICE statistics.cu)
