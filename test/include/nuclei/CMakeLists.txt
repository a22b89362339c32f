find_package(ITK REQUIRED COMPONENTS ITKCommon ITKImageFilterBase)
include_directories(SYSTEM ${ITK_INCLUDE_DIRS})

cudaseg_add_tests(itk_nuclei ITK LABEL itk LIBRARIES ${ITK_LIBRARIES} SOURCES birth_death_filter_test.cpp)
