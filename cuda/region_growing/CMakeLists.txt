cudaseg_sources(
  HOST budget.cpp choose_cpu.cpp grower_cpu.cpp model.cpp region_growing.cpp streamed.cpp strips.cpp
  DISPATCH grower.cpp
  DEVICE grower.cu)
