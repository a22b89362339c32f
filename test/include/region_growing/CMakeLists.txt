find_package(ITK REQUIRED COMPONENTS ITKCommon ITKImageCompose)
include_directories(SYSTEM ${ITK_INCLUDE_DIRS})

cudaseg_add_tests(itk_region_growing ITK LABEL itk LIBRARIES ${ITK_LIBRARIES} SOURCES region_growing_filter_test.cpp)
