#!/usr/bin/env bash
# Runs an ARM program under qemu-user: run_on_arm.sh PROGRAM [ARGUMENT]..
#
# A death test starts its program again by the name in argv[0], which the kernel cannot do for an ARM program. So the
# program gets the name of this script, which then finds it in the environment.
set -euo pipefail
if [[ -z ${CUDASEG_ARM_PROGRAM:-} ]]; then
  export CUDASEG_ARM_PROGRAM=$1
  shift
fi
exec qemu-aarch64 -L /usr/aarch64-linux-gnu -0 "$0" "$CUDASEG_ARM_PROGRAM" "$@"
