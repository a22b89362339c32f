# Wheels with ITK's wrapping, made as for any remote module: by ITKPythonPackage, against the build tree that ITK's own
# wheels came from. Its shared workflow is not called, since that has no step for Highway, and also builds for macOS and
# Windows. The container has no nvcc, so these wheels have only the CPU back end.
name: Wheels

on:
  push:
    tags: ["v*"]
  pull_request:
    paths: ["wrapping/**", "include/**", "pyproject.toml", ".github/workflows/wheels.yml"]
  workflow_dispatch:

permissions:
  contents: read

env:
  ITK_PACKAGE_VERSION: v5.4.7
  ITKPYTHONPACKAGE_TAG: v5.4.6
  MANYLINUX_VERSION: _2_28
  TARGET_ARCH: x64

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4

      - uses: mamba-org/setup-micromamba@v2

      - name: Install Highway where the container sees it
        run: micromamba create --yes --prefix "$PWD/build-highway" --channel conda-forge "libhwy>=1.3"

      - name: Build the wheel
        run: |
          script=dockcross-manylinux-download-cache-and-build-module-wheels.sh
          curl --fail --location --remote-name \
            "https://raw.githubusercontent.com/InsightSoftwareConsortium/ITKPythonPackage/$ITKPYTHONPACKAGE_TAG/scripts/$script"
          LD_LIBRARY_PATH=$PWD/build-highway/lib/libhwy.so.1:$PWD/build-highway/lib/libhwy_contrib.so.1 \
            bash "$script" cp311 --cmake_options -Dhwy_DIR=/work/build-highway/lib/cmake/hwy

      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Test it with ITK's wheel
        run: |
          python -m pip install "itk==${ITK_PACKAGE_VERSION#v}" dist/itk_cudasegmentation-*manylinux*.whl pytest scipy
          python -c "import itk; itk.CudaSegmentationRuntime.GetCounters()"
          python -m pytest -rs test/wrapping/test_itk_{parameters,everyday_filters,residency}.py

      - uses: actions/upload-artifact@v4
        with:
          name: wheels
          path: dist/*.whl
