# SPDX-License-Identifier: Apache-2.0
"""The Cuda cases of the engine's GoogleTest programs."""

from .. import bundle
from ..processes import Command
from ..step import Step

# The family of each program that is not named after one.
FAMILIES = {
    "gaussian": "watershed",
    "ray_tracing": "raytrace",
    "region_growing": "grow",
    "statistics": "pointwise",
}

# Typed suites are named like Basins/Cuda, and the others like CudaMirror.
CUDA_CASES = "--gtest_filter=*/Cuda.*:Cuda*"


def run(step: Step) -> None:
    commands = []
    for program in sorted(bundle.SUITES.glob("test_*")):
        name = program.name.removeprefix("test_")
        if step.settings.only in ("", FAMILIES.get(name, name)):
            # Without a GPU the cases skip themselves, and the program succeeds.
            commands.append(Command(name, [str(program), CUDA_CASES], success_pattern=r"^\[  PASSED  \] [1-9]"))
    if not commands:
        step.skip("GoogleTest", "the bundle has no such program")
    step.run_alone(commands)
