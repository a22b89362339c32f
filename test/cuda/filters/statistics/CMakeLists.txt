cudaseg_add_tests(statistics LABEL engine SOURCES statistics_test.cpp)
