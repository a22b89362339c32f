# SPDX-License-Identifier: Apache-2.0
"""cudaseg raytrace on videos and point clouds."""

import re
from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile
from depth_scenes import MATRIX, cloud_of, labels_by_face, room
from image_files import nrrd_bytes, read
from numpy.testing import assert_array_equal
from PIL import Image
from program import peak_mib, refusal, report, skip_tiff_without_gdal, succeed

CAMERA = ("--intrinsics", ",".join(map(str, MATRIX.flat)), "--depth-scale", 1000)
DEPTHS, FACES = map(np.array, zip(*(room(0.03 * frame) for frame in range(12)), strict=True))


def write_folder(name, frames):
    Path(name).mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(f"{name}/{number}.png")


def track(source, *options):
    succeed("raytrace", source, "labels.mha", "--track", *CAMERA, *options)
    return read("labels.mha")


@pytest.fixture
def tracked():
    write_folder("frames", DEPTHS)
    return track("frames", "--table", "planes.csv", "--preview", "preview.png", "--itksnap-labels", "names.txt")


def test_a_folder_is_a_video_with_a_row_for_each_region_of_each_frame(tracked):
    pairs = {pair for frame in zip(tracked, FACES, strict=True) for pair in labels_by_face(*frame).items()}
    assert len(pairs) == len(dict(pairs)) >= 5
    table = np.genfromtxt("planes.csv", delimiter=",", names=True)
    rows = [(number, label) for number, frame in enumerate(tracked) for label in np.unique(frame[frame > 0])]
    assert_array_equal(np.column_stack([table["frame"], table["label"]]), rows)
    assert table["pixels"].tolist() == [np.sum(tracked[number] == label) for number, label in rows]


def test_a_long_video_is_streamed_in_the_budget_that_is_named():
    write_folder("frames", np.concatenate([DEPTHS, DEPTHS[::-1]] * 4))
    expected = track("frames")
    message = refusal("frames", "o.mha", "--track", *CAMERA, "--memory", "1M", command="raytrace")
    budget = re.search(r"--memory (\d+M)", message)[1]
    assert report("frames", "o.mha", "--track", *CAMERA, "--memory", budget, command="raytrace")["streamed"]
    assert_array_equal(read("o.mha"), expected)


def test_the_table_of_a_long_video_keeps_to_the_budget():
    frames = np.random.default_rng(0).integers(0, 255, (400, 64, 64), "uint8")
    Path("long.nrrd").write_bytes(nrrd_bytes(frames))
    Path("short.nrrd").write_bytes(nrrd_bytes(frames[:2]))
    options = ("o.mha", "--track", "--link-limit", 1, "--seed-spacing", 3, "--table")
    succeed("raytrace", "long.nrrd", *options, "expected.csv")
    assert len(Path("expected.csv").read_bytes().splitlines()) > 100_000
    short, long = (
        peak_mib("raytrace", f"{n}.nrrd", *options, f"{n}.csv", "--memory", "16M") for n in ("short", "long")
    )
    assert long - short < 16
    assert Path("long.csv").read_bytes() == Path("expected.csv").read_bytes()


def test_time_points_are_frames(tracked):
    nibabel.save(nibabel.Nifti1Image(DEPTHS.T[:, :, None], np.eye(4)), "video.nii.gz")
    assert_array_equal(track("video.nii.gz"), tracked)
    assert_array_equal(track("video.nii.gz", "--time", 1).squeeze(), tracked[0])
    skip_tiff_without_gdal("video.tif")
    tifffile.imwrite("video.tif", DEPTHS, imagej=True, metadata={"axes": "TYX"})
    assert_array_equal(track("video.tif"), tracked)


def test_colour_takes_its_depth_from_a_second_folder(tracked):
    write_folder("colour", np.full((*DEPTHS.shape, 3), 90, "uint8"))
    labels = track("colour", "--depth", "frames")
    pairs = {pair for frame in zip(labels, FACES, strict=True) for pair in labels_by_face(*frame).items()}
    assert len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values())) >= 5


def test_a_cloud_needs_its_kind():
    cloud = np.int16(np.rint(1000 * cloud_of(DEPTHS[0])))
    Path("cloud.nrrd").write_bytes(nrrd_bytes(cloud, fields="kinds: vector domain domain\n"))
    Image.fromarray(DEPTHS[0]).save("depth.png")
    assert "--kind to points" in refusal("cloud.nrrd", "o.png", command="raytrace")
    succeed("raytrace", "cloud.nrrd", "points.png", "--kind", "points", "--depth-scale", 1000)
    succeed("raytrace", "depth.png", "planes.png", *CAMERA)
    assert_array_equal(read("points.png"), read("planes.png"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--intrinsics", ",".join(map(str, MATRIX.T.flat)), "--depth-scale", 1], "transposed"),
        (["--intrinsics", ",".join("1" * 12), "--depth-scale", 1], "upper left"),
        (["--depth-scale", 1], "--intrinsics"),
        (["--track", "--sparse"], "--sparse"),
        (["--max-gap", 1], "--track"),
    ],
)
def test_wrong_usage_is_refused(arguments, cause):
    Image.fromarray(DEPTHS[0]).save("depth.png")
    assert cause in refusal("depth.png", "o.png", *arguments, command="raytrace")
