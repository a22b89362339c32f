cudaseg_add_tests(pointwise LABEL engine SOURCES pointwise_test.cpp)
