cudaseg_add_tests(gaussian LABEL engine SOURCES borders_test.cpp gaussian_test.cpp)
