cudaseg_add_tests(distance LABEL engine SOURCES distance_test.cpp)
