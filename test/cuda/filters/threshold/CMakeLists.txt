cudaseg_add_tests(threshold LABEL engine SOURCES threshold_test.cpp)
