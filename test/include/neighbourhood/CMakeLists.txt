find_package(ITK REQUIRED COMPONENTS ITKCommon ITKConvolution ITKSmoothing)
include_directories(SYSTEM ${ITK_INCLUDE_DIRS})

cudaseg_add_tests(itk_neighbourhood ITK LABEL itk LIBRARIES ${ITK_LIBRARIES} SOURCES neighbourhood_filters_test.cpp)
# The test is all instantiations of ITK's templates, and its images are small.
set_source_files_properties(neighbourhood_filters_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
