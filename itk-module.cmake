itk_module(CudaSegmentation
  DEPENDS
    ITKCommon
  DESCRIPTION
    "Segmentation filters that give the same labels on CUDA and on OpenMP, and an image that moves between host and GPU by itself."
  EXCLUDE_FROM_DEFAULT)
