# Copy this file into ITK's Modules/Remote, beside a checkout of the module in Modules/Remote/CudaSegmentation. ITK 6
# rejects a folder there that has no such file. With the repository and a tag filled in, ITK fetches the module itself.
itk_fetch_module(CudaSegmentation
  "Segmentation filters that give the same labels on a CUDA GPU and the CPU."
  MODULE_COMPLIANCE_LEVEL 2
  GIT_REPOSITORY ""
  GIT_TAG "")
