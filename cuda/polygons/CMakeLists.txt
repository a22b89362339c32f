cudaseg_sources(HOST layer.cpp outlines.cpp polygon_rows.cpp rings.cpp smoothing.cpp)
