# SPDX-License-Identifier: Apache-2.0
"""An installed package works after it is moved, with the CMake code that docs/reference/building.md gives."""

import re
import shutil

import image_files
import numpy as np
import pytest
from blocks import block_named
from projects import BUILD, CACHE, HAS_CUDA, HAS_RAYS, SOURCE, attempt, build, configuration, install, succeed

# RTK's ITKCudaCommon has a header itk<Name>.h for each.
THEIR_CLASSES = [
    "CudaDataManager",
    "CudaImage",
    "CudaImageDataManager",
    "CudaImageFromImageFilter",
    "CudaImageToImageFilter",
    "CudaInPlaceImageFilter",
    "CudaMemoryProbe",
    "CudaSquareImageFilter",
]
THEIR_UTILITIES = """
#define CUDA_CHECK(call) ((call) + 40)
namespace itk { template <typename T> struct CudaTraits { static constexpr int StandIn = 1; }; bool IsCudaAvailable(); }
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    return install(folder / "first place").rename(folder / "moved café")


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()}


def segments(prefix, folder):
    image_files.write_mha(folder / "relief.mha", np.array([[0, 1, 5, 2, 1, 6, 3, 2]], "uint8"))
    succeed(prefix / "bin/cudaseg", "watershed", "relief.mha", "labels.mha", "--relief", cwd=folder, env={})
    return image_files.read(folder / "labels.mha").tolist() == [[1, 1, 1, 2, 2, 2, 3, 3]]


def write_stand_in(folder):
    """Headers with ITKCudaCommon's names and guards, and a program that has them before all of ours."""
    headers = {
        name: f"namespace itk {{ struct {name} {{ static constexpr int StandIn = 1; }}; }}" for name in THEIR_CLASSES
    }
    headers["CudaUtil"] = THEIR_UTILITIES
    (folder / "theirs").mkdir()
    for name, text in headers.items():
        (folder / f"theirs/itk{name}.h").write_text(f"#ifndef itk{name}_h\n#define itk{name}_h\n{text}\n#endif\n")
    return [f"itk{name}.h" for name in headers]


@pytest.fixture(scope="module")
def programs(package, tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    shutil.copy(SOURCE / "test/install/segment.cpp", project / "main.cpp")
    shutil.copytree(SOURCE / "examples/own_filter", project / "own_filter")
    shutil.copy(SOURCE / "examples/print_transfers.h", project)

    headers = write_stand_in(project) + sorted(path.name for path in (package / "include").glob("*.h"))
    (project / "names.cpp").write_text(
        "".join(f'#include "{name}"\n' for name in headers)
        + "".join(f"static_assert(itk::{name}::StandIn);\n" for name in [*THEIR_CLASSES, "CudaTraits<int>"])
        + "static_assert(CUDA_CHECK(2) == 42);\nbool itk::IsCudaAvailable() { return false; }\n"
        + '#include "main.cpp"\n'
    )
    (project / "CMakeLists.txt").write_text(
        block_named("find-package").text
        + block_named("own-kernels").text
        + """
add_executable(names names.cpp)
target_compile_options(names PRIVATE -idirafter ${CMAKE_SOURCE_DIR}/theirs) # A header of ours would hide theirs.
target_link_libraries(names PRIVATE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,CudaSegmentation::CudaSegmentation>")
if(NOT ${ITKIONIFTI_LIBRARIES} IN_LIST ITK_LIBRARIES)
  message(FATAL_ERROR "Finding the package changed ITK_LIBRARIES")
endif()
"""
    )
    return build(project, package)


def test_the_command_segments(package, tmp_path):
    assert segments(package, tmp_path)


def test_slicers_modules_find_the_command(package):
    descriptions = list(package.glob("lib*/cudaseg/cli-modules/*.xml"))
    assert len(descriptions) == 3 + HAS_RAYS
    for description in descriptions:
        assert succeed(description.with_suffix(""), "--xml", env={}) == description.read_text()


def test_a_project_segments(programs):
    assert succeed(programs / "segment", env={}) == "1 1 1 2 2 2 3 3 "


def test_a_filter_of_ones_own_builds(programs):
    assert succeed(programs / "own_filter", env={}).startswith("0 0 7 7 7 0 0 0 ")
    assert (b"RangeKernel" in (programs / "own_filter").read_bytes()) == HAS_CUDA


def test_one_program_has_our_names_and_those_of_cuda_common(programs):
    assert succeed(programs / "names", env={}) == "1 1 1 2 2 2 3 3 "


def test_nothing_leads_back_to_where_it_was_built(package):
    places = [str(SOURCE), str(BUILD), "first place", CACHE["ITK_DIR"].partition("/lib")[0] + "/lib"]
    for path in package.rglob("*.cmake"):
        assert not [place for place in places if place in path.read_text()], path
    assert str(BUILD) not in succeed(CACHE["CMAKE_READELF"], "--dynamic", package / "bin/cudaseg")
    assert not [path for path in package.rglob("*") if not path.resolve().is_relative_to(package)]


def test_it_has_the_licence_and_nothing_of_the_tests(package):
    assert {path.name for path in package.iterdir()} <= {"bin", "include", "lib", "lib64", "share"}
    names = {path.name for path in files_in(package)}
    assert {"LICENSE", "NOTICE"} <= names
    assert not [name for name in names if "emulat" in name or "test" in name.lower()]


def test_cpack_packs_the_same_files(package, tmp_path):
    succeed(CACHE["CMAKE_CPACK_COMMAND"], "-G", "TGZ", "-B", tmp_path, cwd=BUILD)
    (archive,) = tmp_path.glob("ITKCudaSegmentation-*.tar.gz")
    succeed("tar", "-xf", archive, cwd=tmp_path)
    unpacked = tmp_path / archive.name.removesuffix(".tar.gz")
    assert files_in(unpacked) == files_in(package)
    assert segments(unpacked, tmp_path)


def test_another_version_of_itk_is_refused(package, tmp_path):
    (tmp_path / "ITKConfig.cmake").write_text("set(ITK_VERSION_MAJOR 4)\nset(ITK_VERSION_MINOR 13)\n")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(Old CXX)\nfind_package(CudaSegmentation REQUIRED)\n"
    )
    result = attempt(*configuration(tmp_path, tmp_path / "build", package, ITK_DIR=tmp_path))
    assert result.returncode != 0
    info = succeed(package / "bin/cudaseg", "info")
    version = re.search(r"\(ITK (\d+\.\d+)", info)[1]
    assert f"It was built with ITK {version}." in result.stdout
