cudaseg_add_tests(neighbourhood LABEL engine SOURCES neighbourhood_test.cpp EMULATED slabs_test.cpp)
