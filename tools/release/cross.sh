#!/usr/bin/env bash
# Builds the engine for another machine, and runs the pinned labels and the engine's tests there, in an emulator.
#
#   tools/release/cross.sh arm        64-bit ARM Linux, under qemu-user
#   tools/release/cross.sh windows    Windows on x86-64, under Wine
#
# It installs the Debian packages that it lacks, and works in build/cross-<machine>/. CMAKE_BUILD_PARALLEL_LEVEL limits
# the compilers that run at once, and GTEST_FILTER chooses among the engine's tests.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tools/environment.sh
source tools/environment.sh

machine=${1:-}
case $machine in
  arm) packages=(g++-aarch64-linux-gnu qemu-user) ;;
  windows) packages=(g++-mingw-w64-x86-64-posix wine wine64) ;;
  *)
    echo "usage: tools/release/cross.sh arm|windows" >&2
    exit 2
    ;;
esac
folder=$PWD/build/cross-$machine

# The compilers, flags and packages of an activated environment are for this machine, so Debian's alone are used.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
unset CC CXX CFLAGS CXXFLAGS LDFLAGS CMAKE_PREFIX_PATH PYTHONPATH
install_system_packages cmake ninja-build googletest python3-numpy python3-pytest "${packages[@]}"

build() {
  local cross=(-G Ninja --toolchain "$PWD/cuda/cmake/toolchains/$machine.cmake" --log-level WARNING)
  cmake -S /usr/src/googletest -B "$folder/googletest" "${cross[@]}" \
    -DBUILD_GMOCK=OFF -DCMAKE_INSTALL_PREFIX="$folder/prefix" -DCMAKE_INSTALL_MESSAGE=NEVER
  cmake --build "$folder/googletest" --target install
  cmake -S cuda -B "$folder/engine" "${cross[@]}" -DCUDASEG_CUDA=OFF -DCUDASEG_BUILD_TESTS=ON \
    -DCUDASEG_PRECOMPILE_HEADERS=ON -DGTest_DIR="$folder/prefix/lib/cmake/GTest"
  cmake --build "$folder/engine"
}

# Sets `emulator` to the program that starts one of the other machine's, and `suffix` to the end of their names.
prepare_emulator() {
  if [[ $machine == arm ]]; then
    emulator=$PWD/tools/release/run_on_arm.sh suffix=
    # qemu 7.2 stops at an assertion of its own when the child of a program with threads starts a thread.
    export GTEST_FILTER=${GTEST_FILTER:--Fork/*}
    return
  fi
  emulator=wine suffix=.exe
  # Wine gets a Windows of its own, without the parts that it would download. It needs a locale for names in UTF-8.
  export WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
  mkdir -p "$WINEPREFIX"
  trap 'wineserver --kill || true' EXIT
  wineserver --persistent
  wine wineboot --init >"$folder/wineboot.log" 2>&1
}

build
prepare_emulator
failed=()
python3 -B -m pytest -q -p no:cacheprovider --basetemp "$folder/pinned" test/pinned/test_engine.py \
  --engine="'$emulator' '$folder/engine/bin/pinned_engine$suffix'" || failed+=(pinned)
for program in "$folder"/engine/bin/test_*; do
  name=$(basename "$program" .exe)
  echo "$name"
  timeout 3600 "$emulator" "$program" --gtest_brief=1 >"$folder/$name.log" 2>&1 || failed+=("$name")
  grep -E '^\[(=+|  PASSED  |  FAILED  )\]' "$folder/$name.log" || true
done
if ((${#failed[@]} > 0)); then
  echo "On $machine these failed: ${failed[*]}. The logs are in $folder." >&2
  exit 1
fi
echo "On $machine the pinned labels are the same, and the engine's tests pass."
