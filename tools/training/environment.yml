# What training the networks for nuclei needs. Neither the library nor its tests need any of it.
name: cudaseg-training
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu
  - opencv
  - numpy
  - scipy
