# SPDX-License-Identifier: Apache-2.0
"""Runs every linter on the tracked files, or on those named. Start it through `tools/dev lint`."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tidy import tidy_commands

CPP_SUFFIXES = {".h", ".hxx", ".cuh", ".cpp", ".cxx", ".cu"}
SHELL_SCRIPTS = {"tools/dev", ".ci/run", "benchmark/gpu/run"}
BUILD = Path("build")


def run(command: list[str]) -> bool:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(f"{command[0]} failed:\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


def project_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, text=True).split("\0")
    return [Path(name) for name in names if Path(name).is_file()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fix", action="store_true", help="reformat the files first")
    parser.add_argument("files", nargs="*", type=Path)
    arguments = parser.parse_args()
    files: list[Path] = arguments.files or project_files()
    cpp = [str(path) for path in files if path.suffix in CPP_SUFFIXES]
    python = [str(path) for path in files if path.suffix in (".py", ".pyi")]
    # The package is checked where the build has put it, beside its generated stub.
    typed = [str(BUILD / n) if n.startswith("python/cudaseg/") else n for n in python if not n.startswith("test/")]
    shell = [str(path) for path in files if path.suffix == ".sh" or str(path) in SHELL_SCRIPTS]

    quick = [
        (["clang-format", *(["-i"] if arguments.fix else ["--dry-run", "--Werror"])], cpp),
        (["ruff", "format", *([] if arguments.fix else ["--diff"])], python),
        (["ruff", "check"], python),
        (["mypy"], typed),
        (["shellcheck", "--external-sources"], shell),
    ]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        precompile, tidy = tidy_commands(BUILD, files, Path(scratch))
        results = list(pool.map(run, [command + names for command, names in quick if names] + precompile))
        results += pool.map(run, tidy)
    print(f"lint: {results.count(False)} of {len(results)} checks found faults")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
