find_package(ITK REQUIRED COMPONENTS
  ITKBinaryMathematicalMorphology ITKCommon ITKConnectedComponents ITKDistanceMap ITKMathematicalMorphology
  ITKThresholding)
include_directories(SYSTEM ${ITK_INCLUDE_DIRS})

cudaseg_add_tests(itk_shapes ITK LABEL itk LIBRARIES ${ITK_LIBRARIES}
  SOURCES mask_filters_test.cpp morphology_filters_test.cpp object_filters_test.cpp)
