cudaseg_add_tests(morphology LABEL engine SOURCES morphology_test.cpp opening_test.cpp)
