#!/usr/bin/env bash
# Runs the checks that are too slow for every change: all of them, or those that are named.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=tools/environment.sh
source tools/environment.sh

check_workflows() {
  install_tools "$PWD/build/actionlint" actionlint
  build/actionlint/bin/actionlint
}

# The tests skip themselves without a wrapping, so this first insists on one.
check_wrapping() {
  [[ -n ${CUDASEG_WRAPPED_ITK:-} ]] || fail "set CUDASEG_WRAPPED_ITK to a build tree of ITK with Python's wrapping"
  use_environment
  cmake -S . -B build/wrapped -G Ninja -DITK_DIR="$CUDASEG_WRAPPED_ITK" -DITK_USE_KWSTYLE=OFF -DITK_USE_CLANG_FORMAT=OFF
  cmake --build build/wrapped
  export PYTHONPATH=$CUDASEG_WRAPPED_ITK/Wrapping/Generators/Python
  python -c 'import itk; itk.CudaSegmentationRuntime.GetCounters()'
  tools/dev test -L wrapping
}

(($# > 0)) || set -- workflows docs wheel conda hosts tsan arm windows wrapping
for name in "$@"; do
  echo "Checking: $name"
  case $name in
    workflows) check_workflows ;;
    docs | wheel | conda) tools/dev "$name" ;;
    hosts) tools/release/hosts.sh ;;
    tsan) tools/dev sanitize tsan ;;
    arm | windows) tools/release/cross.sh "$name" ;;
    wrapping) (check_wrapping) ;;
    *) fail "there is no check called '$name'; CONTRIBUTING.md lists them" ;;
  esac
done
