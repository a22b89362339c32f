# SPDX-License-Identifier: Apache-2.0
"""A project takes the module from a git URL, with the CMake code that docs/reference/building.md gives."""

import os
import shutil

from blocks import block_named
from projects import CMAKE, SOURCE, build, succeed


def commit_the_working_tree(repository):
    leftovers = shutil.ignore_patterns(".*", "build", "build-*", "__pycache__")
    shutil.copytree(SOURCE, repository, ignore=leftovers)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@localhost"]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for command in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Everything"]):
        succeed(*git, *command, env=environment)


def test_a_project_fetches_the_module_and_segments(tmp_path):
    """It has no CUDA, Highway or ray tracing either, which no other build of the whole library lacks."""
    commit_the_working_tree(tmp_path / "repository")
    project = tmp_path / "project"
    project.mkdir()
    shutil.copy(SOURCE / "test/install/segment.cpp", project / "main.cpp")
    (project / "CMakeLists.txt").write_text(block_named("fetch-content").text)
    programs = build(
        project,
        CUDASEG_URL=(tmp_path / "repository").as_uri(),
        CUDASEG_CUDA="OFF",
        CUDASEG_PRECOMPILE_HEADERS="ON",
        CUDASEG_RAY_TRACING="OFF",
        CMAKE_DISABLE_FIND_PACKAGE_hwy="ON",
        CMAKE_CXX_FLAGS="-DHWY_COMPILE_ONLY_STATIC",
    )
    assert succeed(programs / "segment", env={}) == "1 1 1 2 2 2 3 3 "

    # It leaves the project's settings and its installation alone.
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (programs / "CMakeCache.txt").read_text()
    succeed(CMAKE, "--install", programs, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()
