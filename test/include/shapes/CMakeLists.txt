find_package(ITK REQUIRED COMPONENTS
  ITKBinaryMathematicalMorphology ITKCommon ITKConnectedComponents ITKDistanceMap ITKMathematicalMorphology)
include_directories(SYSTEM ${ITK_INCLUDE_DIRS})

cudaseg_add_tests(itk_shapes ITK LABEL itk LIBRARIES ${ITK_LIBRARIES}
  SOURCES morphology_filters_test.cpp object_filters_test.cpp)
# These instantiate many filters and run them on small images.
set_source_files_properties(morphology_filters_test.cpp object_filters_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
