cudaseg_sources(HOST label_sums.cpp)
