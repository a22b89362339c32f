# Everything that tools/dev needs, except the CUDA Toolkit, which is used where it is installed.
name: cudaseg
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gcc=14
  - gxx=14
  - cmake>=3.25
  - ninja
  # The module
  - libitk-devel=5.4
  - eigen
  - libhwy>=1.3
  # The command line
  - cli11>=2.4
  - nlohmann_json
  - libgdal-core
  - libgdal-jp2openjpeg>=3.12
  - sqlite>=3.45 # An older one overwrites the libsqlite that GDAL needs.
  - libtiff>=4.5
  - openslide
  - zlib
  # Python
  - nanobind>=2.12
  - scikit-build-core
  - pip
  - dask-core
  - distributed
  - zarr>=3
  # Tests and benchmarks
  - gtest
  - gmock
  - zstd
  - python=3.12
  - pytest
  - hypothesis
  - h5py
  - netcdf4
  - xarray
  - rioxarray
  - simpleitk
  - pandas
  - tqdm
  - numpy
  - scipy
  - nibabel
  - pillow
  - shapely>=2.1
  - geopandas-base
  - pyogrio
  - scikit-learn
  - geojson
  - tifffile
  - scikit-image
  # The demo's head scan
  - nilearn
  # Linters
  - clang=22
  - clang-format=22
  - clang-tools=22
  - ruff
  - mypy
  - shellcheck
  # Slicer's clients and OpenSlide's binding, which conda-forge lacks, and the validators of MRC files and OME-Zarr
  - pip:
      - ctk-cli
      - mrcfile
      - ome-zarr-models
      - openslide-python
      - slicerio
