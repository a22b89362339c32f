cudaseg_add_tests(threshold LABEL engine SOURCES local_threshold_test.cpp threshold_test.cpp)
