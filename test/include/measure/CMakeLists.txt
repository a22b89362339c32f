cudaseg_add_tests(itk_measure ITK LABEL itk SOURCES measurement_filter_test.cpp)
