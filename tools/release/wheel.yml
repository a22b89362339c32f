# What tools/dev wheel builds with. The system root decides the oldest C library on which the wheels run.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cmake>=3.25
  - ninja
  - libhwy>=1.3
  - cuda-version=13.0
  - cuda-nvcc-impl
  - cuda-cudart-static
  - cuda-nvtx-dev
  - auditwheel
  - patchelf
