find_package(ITK REQUIRED COMPONENTS ITKCommon ITKImageGradient ITKIOMeta ITKIONIFTI ITKSmoothing ITKWatersheds)
include_directories(SYSTEM ${ITK_INCLUDE_DIRS})

cudaseg_add_tests(itk_watershed ITK LABEL itk LIBRARIES ${ITK_LIBRARIES}
  SOURCES gaussian_filters_test.cpp watershed_filter_test.cpp watershed_peer_test.cpp)
