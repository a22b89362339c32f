#!/usr/bin/env bash
# Builds self-contained manylinux wheels into build/dist/, and tries each in a clean environment.
# The arguments are versions of Python. The wheel of 3.12 is on the stable ABI, so it serves all later ones too.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tools/environment.sh
source tools/environment.sh

work=$PWD/build/wheel
tools=$work/tools
create_environment "$tools" tools/release/wheel.yml
export PATH="$tools/bin:$PATH" CXX=$tools/bin/x86_64-conda-linux-gnu-g++ CC=$tools/bin/x86_64-conda-linux-gnu-gcc
export CUDAHOSTCXX=$CXX CUDACXX=$tools/bin/nvcc CMAKE_PREFIX_PATH=$tools
export LDFLAGS="-static-libstdc++ -static-libgcc" # The compiler is newer than the C++ library of many systems.

(($# > 0)) || set -- 3.12 3.11 3.10
for version in "$@"; do
  python=$work/python-$version
  install_tools "$python" "python=$version" pip numpy scikit-build-core 'nanobind>=2.12,<4'

  # All versions share one folder, so the engine is compiled once.
  rm -rf "$work/plain" "$work/repaired" "$work/trial" "$work/cmake/CMakeCache.txt"
  "$python/bin/python" -m pip wheel . --no-build-isolation --no-deps --wheel-dir "$work/plain" \
    -C "build-dir=$work/cmake" -C wheel.py-api=cp312 -C cmake.define.CUDASEG_CUDA=ON \
    -C cmake.define.CMAKE_REQUIRE_FIND_PACKAGE_hwy=ON
  # conda-forge's Highway needs the libgcc of GCC 12, which no older tag allows.
  auditwheel repair --plat manylinux_2_35_x86_64 --wheel-dir "$work/repaired" "$work"/plain/*.whl

  "$python/bin/python" -m venv "$work/trial"
  "$work/trial/bin/python" -m pip install --quiet --only-binary :all: "$work"/repaired/*.whl
  env -i "$work/trial/bin/python" -I tools/release/try_package.py --has-cuda
  mkdir -p build/dist
  mv "$work"/repaired/*.whl build/dist/
done
du -h build/dist/*.whl
