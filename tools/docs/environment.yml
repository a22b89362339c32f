# What tools/dev docs builds with. Python has the version of the main environment, whose package it imports.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - mkdocs<2
  - mkdocs-material
  - doxygen
  - numpy
  - dask-core
  - distributed
  - zarr>=3
  - pip
  - pip:
      - pdoc
