cudaseg_sources(HOST layer.cpp map_projection.cpp outlines.cpp polygon_rows.cpp rings.cpp smoothing.cpp)
