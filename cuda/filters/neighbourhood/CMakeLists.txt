cudaseg_sources(
  HOST convolution_cpu.cpp mean_cpu.cpp median_cpu.cpp median_histogram.cpp median_network.cpp median_square.cpp
    median_tiles.cpp
  DISPATCH neighbourhood.cpp
  DEVICE convolution.cu mean.cu median.cu)
