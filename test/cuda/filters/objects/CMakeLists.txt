cudaseg_add_tests(objects LABEL engine
  SOURCES components_test.cpp distance_test.cpp expansion_test.cpp objects_test.cpp relabel_test.cpp)
