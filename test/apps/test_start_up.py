# SPDX-License-Identifier: Apache-2.0
"""The heavy libraries are loaded only by the jobs that need them."""

import os
import re
import shutil
from pathlib import Path

import image_files
import program
import pytest
from PIL import Image

PLUGINS = program.BIN.parent / "lib/cudaseg/plugins"
LIBRARY_OF = {"gdal": "libgdal", "dicom": "gdcm", "hdf5": "libhdf5"}

pytestmark = pytest.mark.skipif(not (PLUGINS / "dicom.so").exists(), reason="a static ITK is linked into the command")


@pytest.fixture(autouse=True)
def inputs(in_empty_folder: None) -> None:
    values = image_files.noise(12, 14)
    image_files.write_mha("in.mha", values)
    image_files.write_nifti("in.nii.gz", values)
    image_files.write_dicom("in.dcm", values.astype("int16"), "0\\0\\0")
    for name in ("in.png", "in.jpg"):
        Image.fromarray(values).save(name)


def heavy_libraries(*arguments: str) -> set[str]:
    """Those that the system's loader reports for a run. It writes to a file, since readers capture standard error."""
    program.succeed(*arguments, env={"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loader"})
    log = "".join(path.read_text() for path in Path().glob("loader.*"))
    loaded = " ".join(Path(file).name for file in re.findall(r"calling init: (.*)", log))
    assert "libc.so" in loaded
    return {name for name in (*LIBRARY_OF.values(), "libopenslide") if name in loaded}


@pytest.mark.parametrize(
    "command",
    [
        "--version",
        "--help",
        "slicer watershed --xml",
        "info in.png",
        "watershed in.nii.gz out.nii.gz --table out.csv --preview out.png",
        "watershed in.jpg out.nrrd",
        "grow in.mha out.mha --scale 4",
        "nuclei in.png out.png --stain fluorescence --geojson out.geojson",
    ],
)
def test_a_plain_job_loads_no_heavy_library(command: str) -> None:
    assert heavy_libraries(*command.split()) == set()


@pytest.mark.parametrize(
    ("plugin", "source", "target"),
    [("gdal", "in.mha", "out.tif"), ("dicom", "in.dcm", "out.mha"), ("hdf5", "in.mha", "out.h5")],
)
def test_a_format_loads_its_library_or_says_that_it_is_missing(
    plugin: str, source: str, target: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    if not (PLUGINS / f"{plugin}.so").exists():
        pytest.skip(f"built without the plugin {plugin}")
    assert LIBRARY_OF[plugin] in heavy_libraries("watershed", source, target)
    os.remove(target)

    Path("bin").mkdir()
    shutil.copy(program.BIN / "cudaseg", "bin")
    monkeypatch.setattr(program, "BIN", Path("bin").resolve())
    message = program.refusal(source, target)
    assert "need a library that cannot be loaded" in message
    assert f"{plugin}.so" in message
    assert f"{plugin}.so" in program.succeed("info").stdout
    program.watershed("in.mha", "out.mha")
