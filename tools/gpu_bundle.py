# SPDX-License-Identifier: Apache-2.0
"""Makes the bundle that checks a GPU (docs/internals/gpu-check.md). Start it through `tools/dev gpu-bundle`."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build/gpu-bundle-work"
MOST_MEGABYTES = 60

PYTHON_TESTS = ("test/python/test_gpu_libraries.py", "test/python/samples.py", "test/apps/tissue.py")

# The C library must match the machine's loader, so it stays behind.
C_LIBRARY = re.compile(r"ld-|lib(c|m|dl|rt|pthread)\.so")

# The programs share one copy of the engine. With a copy in each, the bundle would be several times too large.
BUILD_OPTIONS = {
    "BUILD_SHARED_LIBS": "ON",
    "CUDASEG_BUILD_BENCHMARKS": "ON",
    "CUDASEG_BUILD_PYTHON": "ON",
    "CUDASEG_BUILD_TESTS": "ON",
    "CUDASEG_CUDA": "ON",
    "CUDASEG_ENGINE_ONLY": "ON",
    "CUDASEG_PRECOMPILE_HEADERS": "ON",
}


def build(architectures: list[str]) -> Path:
    """Builds the programs, and returns the list of them that benchmark/gpu/Bundle.cmake wrote."""
    options = BUILD_OPTIONS | {"CMAKE_CUDA_ARCHITECTURES": ";".join(architectures), "CMAKE_PREFIX_PATH": sys.prefix}
    definitions = [f"-D{name}={value}" for name, value in options.items()]
    definitions += shlex.split(os.environ.get("CUDASEG_CMAKE_OPTIONS", ""))
    subprocess.run(["cmake", "--preset", "release", "-B", WORK, *definitions], cwd=ROOT, check=True)
    subprocess.run(["cmake", "--build", WORK, "--target", "cudaseg_gpu_bundle"], check=True)
    return WORK / "benchmark/gpu_bundle.json"


def place_of_each_program(listing: Path) -> dict[str, Path]:
    """Each program's path in the bundle, with the file that it is made from."""
    files = json.loads(listing.read_text())
    places = {"bin/cudaseg-gpu-check": files["check"], f"python/cudaseg/{Path(files['python']).name}": files["python"]}
    places |= {f"tests/engine/{name}": file for name, file in files["tests"].items()}
    return {place: Path(file) for place, file in places.items()}


def place_of_each_library(programs: list[Path]) -> dict[str, Path]:
    loaded = subprocess.check_output(["ldd", *programs], text=True)
    found = re.findall(r"^\s*(\S+) => (.+) \(0x", loaded, re.MULTILINE)
    return {f"lib/{name}": Path(file) for name, file in found if not C_LIBRARY.match(Path(name).name)}


def copy_binary(source: Path, target: Path) -> None:
    """Leaves out the symbols, and the paths on this machine that the loader would search before the bundle's."""
    shutil.copyfile(source, target)
    target.chmod(0o755)
    with tempfile.NamedTemporaryFile("w", suffix=".cmake") as script:
        print(f"file(RPATH_REMOVE FILE [==[{target}]==])", file=script, flush=True)
        subprocess.run(["cmake", "-P", script.name], check=True)
    subprocess.run(["strip", "--strip-unneeded", target], check=True)


def copy_scripts(folder: Path) -> None:
    no_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "python/cudaseg", folder / "python/cudaseg", ignore=no_caches)
    shutil.copytree(ROOT / "benchmark/gpu/gpu_check", folder / "python/gpu_check", ignore=no_caches)
    shutil.copy(ROOT / "benchmark/gpu/run", folder)
    tests = folder / "tests/python"
    tests.mkdir(parents=True)
    for name in PYTHON_TESTS:
        shutil.copy(ROOT / name, tests)
    (tests / "pytest.ini").write_text("# This keeps pytest from reading the settings of a folder around the bundle.\n")


def constants_of_auto() -> dict[str, float]:
    """The figures of auto's rule, in seconds and in bytes a second."""
    sources = "cuda/runtime/workload.cpp", "cuda/include/cudaseg/runtime/costs.h"
    text = "".join((ROOT / name).read_text() for name in sources)
    found = re.findall(r"constexpr double (\w+) = ([\d.e+-]+)( \* Nanosecond)?;", text)
    return {name: float(value) * (1e-9 if unit else 1) for name, value, unit in found if name != "Nanosecond"}


def revision() -> str:
    try:
        command = ["git", "describe", "--always", "--dirty"]
        return subprocess.check_output(command, cwd=ROOT, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def assemble(listing: Path, data: Path, folder: Path, link: bool) -> None:
    if folder.exists():
        if any(folder.iterdir()) and not (folder / "run").exists():
            raise SystemExit(f"{folder} holds something other than a bundle; choose another folder")
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    copy_scripts(folder)

    binaries = place_of_each_program(listing)
    if not link:
        binaries |= place_of_each_library(list(binaries.values()))
    for place, source in binaries.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        if link:
            (folder / place).symlink_to(source)
        else:
            copy_binary(source, folder / place)

    packing = [sys.executable, "-B", str(ROOT / "benchmark/gpu/real_images.py"), str(folder / "images.npz")]
    subprocess.run([*packing, "--data", str(data)] if data.is_dir() else packing, check=True)
    description = {
        "revision": revision(),
        "python": "{}.{}".format(*sys.version_info),
        "images": "the shared test data" if data.is_dir() else "scikit-image's samples and the demo's head scan",
        "constants": constants_of_auto(),
    }
    (folder / "bundle.json").write_text(json.dumps(description, indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev gpu-bundle", description=__doc__)
    parser.add_argument(
        "architectures",
        nargs="*",
        default=["90"],
        metavar="ARCHITECTURE",
        help="as in CMake: 90, the default, is machine code and PTX for sm_90, and 80-real is machine code only",
    )
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="real images, if it exists")
    parser.add_argument("--output", type=Path, default=ROOT / "build/gpu-bundle", help="the folder to make")
    parser.add_argument("--most-megabytes", type=float, default=MOST_MEGABYTES, help="fail if the bundle is larger")
    parser.add_argument(
        "--rehearse", type=Path, metavar="LISTING", help="build nothing, and link to a build's programs"
    )
    arguments = parser.parse_args()

    folder = arguments.output.absolute()
    try:
        listing = arguments.rehearse or build(arguments.architectures)
        assemble(listing, arguments.data, folder, link=arguments.rehearse is not None)
    except subprocess.CalledProcessError as error:
        raise SystemExit(f"The bundle was not made, because this failed: {shlex.join(map(str, error.cmd))}") from None
    megabytes = sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6
    if megabytes > arguments.most_megabytes:
        raise SystemExit(
            f"{folder} has {megabytes:.1f} MB, and the limit is {arguments.most_megabytes:g}. "
            "Name fewer architectures, or raise --most-megabytes."
        )
    print(f"Copy {folder} ({megabytes:.1f} MB) to the GPU machine, and start its script: run FOLDER")


if __name__ == "__main__":
    main()
