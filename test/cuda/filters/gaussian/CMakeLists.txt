cudaseg_add_tests(gaussian LABEL engine SOURCES gaussian_test.cpp)
