# The conda packages of the library, the command and the Python package. tools/dev conda builds and tries them.
context:
  version: "0.1.0"

recipe:
  name: cudaseg
  version: ${{ version }}

source:
  path: ../../..

about:
  summary: Fast segmentation on a CUDA GPU or the CPU, with the same labels on both
  license: Apache-2.0
  license_file: [LICENSE, NOTICE]

outputs:
  # One build serves all three, so the engine is compiled once. CUDA's runtime is linked statically, and loads the
  # driver only where there is one, so no package depends on CUDA.
  - staging:
      name: build
    requirements:
      build:
        - ${{ compiler('c') }}
        - ${{ compiler('cxx') }}
        - ${{ stdlib('c') }}
        - cmake >=3.25
        - ninja
        - cuda-version 13.0.*
        - cuda-nvcc-impl
        - cuda-cudart-static
        - cuda-nvtx-dev
      host:
        - libitk-devel 5.4.*
        - eigen
        - libhwy >=1.3
        - cli11 >=2.4
        - nlohmann_json
        - libgdal-core
        - libtiff >=4.5
        - zlib
        - openslide
        - python 3.12.*
        - pip
        - numpy
        - nanobind >=2.12,<4
        - scikit-build-core >=0.11
      ignore_run_exports:
        from_package: [libitk-devel, eigen, libgdal-core, libtiff, zlib, openslide, python, numpy, nanobind]
    build:
      script:
        - export CUDAHOSTCXX=$CXX CUDACXX=$BUILD_PREFIX/bin/nvcc CMAKE_BUILD_PARALLEL_LEVEL=$CPU_COUNT
        # conda's compilers confine the search to the host's packages, and CUDA's runtime comes with nvcc.
        - export CMAKE_ARGS="$CMAKE_ARGS -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=BOTH -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=BOTH"
        - >-
          $PREFIX/bin/python -m pip install . --no-build-isolation --no-deps --no-compile
          -C build-dir=conda-build -C wheel.py-api=cp312
          -C cmake.define.ITK_DIR=$PREFIX/lib/cmake/ITK-5.4 -C cmake.define.CMAKE_INSTALL_LIBDIR=lib
          -C cmake.define.BUILD_SHARED_LIBS=ON -C cmake.define.CUDASEG_CUDA=ON -C cmake.define.CUDASEG_PRECOMPILE_HEADERS=ON
        - cmake --install conda-build --prefix $PREFIX --strip

  - package:
      name: libcudaseg
    inherit: build
    build:
      files: [include/**, lib/libCudaSegmentation.so*, lib/libcudaseg_engine.so*, lib/cmake/**]
    requirements:
      host:
        - libitk-devel 5.4.*
      run:
        - libitk-devel 5.4.* # The classes are templates, which need ITK's headers.
        - eigen
      run_exports:
        - ${{ pin_subpackage('libcudaseg', upper_bound='x.x') }}
    tests:
      - requirements:
          run: ["${{ compiler('c') }}", "${{ compiler('cxx') }}", cmake, ninja]
        files:
          recipe: [CMakeLists.txt]
          source: [test/install/segment.cpp]
        script:
          - cmake -S . -B build -G Ninja
          - cmake --build build
          - build/segment

  - package:
      name: cudaseg
    inherit: build
    build:
      files: [bin/cudaseg, lib/cudaseg/**]
    requirements:
      host:
        - libitk 5.4.*
        - libgdal-core
        - libtiff >=4.5
        - zlib
        - openslide
      run:
        - libitk 5.4.*
        - libgdal-jp2openjpeg
        - sqlite >=3.45 # An older one overwrites the libsqlite that GDAL needs.
        - openslide
    tests:
      - requirements:
          run: [python, scikit-image]
        script:
          - cudaseg --version | grep -Fx "cudaseg ${{ version }}"
          - python -c "from skimage import data, io; io.imsave('in.tif', data.immunohistochemistry())"
          - cudaseg watershed in.tif watershed.nii.gz --level 2
          - gdal_translate -q -a_srs EPSG:32633 -a_ullr 500000 4000512 500512 4000000 in.tif map.tif
          # Slicer does not activate the environment.
          - env -i $PREFIX/bin/cudaseg grow map.tif grow.tif --polygons grow.geojson
          - cudaseg nuclei in.tif nuclei.h5 --stain hdab --mpp 0.5
          - cudaseg raytrace in.tif raytrace.png

  - package:
      name: itk-cudasegmentation
    inherit: build
    build:
      files: [lib/python3.12/site-packages/**]
      python:
        version_independent: true
    requirements:
      host:
        - python 3.12.*
        - python-abi3
      run:
        - python >=3.12
        - numpy >=1.25
    tests:
      - requirements:
          run: [python 3.13.*]
        files:
          source: [tools/release/try_package.py]
        script:
          - python -I tools/release/try_package.py --has-cuda
