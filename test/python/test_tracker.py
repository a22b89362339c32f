# SPDX-License-Identifier: Apache-2.0
"""Tracker, and raytrace on a whole video."""

import inspect
import re

import numpy as np
import pytest
import xarray
from depth_scenes import CAMERA, cloud_of, labels_by_face, room
from numpy.testing import assert_array_equal
from samples import HAS_RAYS
from skimage import data

import cudaseg

pytestmark = pytest.mark.skipif(not HAS_RAYS, reason="built without ray tracing")
DEPTHS, FACES = map(np.array, zip(*(room(angle) for angle in (0, 0.05, 0.2, 0.3, 0.1, -0.1, -0.2)), strict=True))


def changes(frames):
    """How often a face has another label than in the frame before."""
    seen = [labels_by_face(labels, faces) for labels, faces in zip(frames, FACES, strict=True)]
    return sum(a[face] != b[face] for a, b in zip(seen, seen[1:], strict=False) for face in a.keys() & b.keys())


def test_the_faces_of_a_room_keep_their_labels_as_depth_and_as_points():
    assert changes([cudaseg.raytrace(depth, **CAMERA) for depth in DEPTHS]) > 0
    assert changes(list(map(cudaseg.Tracker(**CAMERA), DEPTHS))) == 0
    assert changes(list(map(cudaseg.Tracker(kind="points"), map(cloud_of, DEPTHS)))) == 0


@pytest.mark.parametrize("picture", [data.coffee(), data.camera()], ids=["colour", "grey"])
def test_a_photograph_keeps_its_labels_in_a_fast_pan(picture):
    tracker = cudaseg.Tracker()
    before, after = tracker(picture[:320, :400]), tracker(picture[32:352, 96:496])
    assert np.mean(before[32:, 96:] == after[:-32, :-96]) > 0.75
    assert (
        tracker(data.astronaut()[:320, :400, :] if picture.ndim == 3 else data.brick()[:320, :400]).min() > after.max()
    )


def test_the_table_describes_the_tracked_labels():
    tracker, born = cudaseg.Tracker(**CAMERA, table=True), {}
    for number, depth in enumerate(DEPTHS):
        labels, table = tracker(depth)
        values, counts = np.unique(labels[labels > 0], return_counts=True)
        assert_array_equal([table["label"], table["pixels"]], [values, counts])
        assert table["mean_depth_m"] == pytest.approx([depth[labels == label].mean() / 1000 for label in values])
        assert (table["frame"] == number).all()
        assert table["age"].tolist() == [number - born.setdefault(label, number) for label in values]
    assert isinstance(tracker(DEPTHS[-1], table=False), np.ndarray)


def test_a_frame_has_its_own_images_and_an_error_or_a_reset_leaves_nothing_behind():
    tracker, other = cudaseg.Tracker(**CAMERA), cudaseg.Tracker(**CAMERA)
    grey, out = np.uint8(FACES % 2 * 100), np.zeros(DEPTHS[0].shape, "uint16")
    for frame, depth in zip(grey, DEPTHS, strict=True):
        with pytest.raises(ValueError, match="shape"):
            tracker(frame, depth=depth[1:])
        assert tracker(frame, depth=depth, mask=depth < 3500, out=out) is out
        assert_array_equal(out, other(frame, depth=depth, mask=depth < 3500))
    tracker.reset()
    assert_array_equal(tracker(DEPTHS[3]), cudaseg.raytrace(DEPTHS[3], **CAMERA))


def test_a_whole_video_is_its_frames_one_by_one_at_any_budget():
    expected, tables = zip(*map(cudaseg.Tracker(**CAMERA, table=True), DEPTHS), strict=True)
    with pytest.raises((MemoryError, ValueError), match="memory of") as refusal:
        cudaseg.raytrace(DEPTHS, **CAMERA, track=True, table=True, memory="10K")
    least = "".join(re.search(r"memory of (\d+) ([KM])", str(refusal.value)).groups())
    named = xarray.DataArray(DEPTHS, {"time": [0, 1, 2, 4, 5, 6, 9]}, ("time", "y", "x"))
    for video, memory in ((DEPTHS, None), (DEPTHS, least), (named, None)):
        labels, table = cudaseg.raytrace(video, **CAMERA, track=True, table=True, memory=memory)
        assert_array_equal(labels, expected)
        for name in table:
            source = "frame" if name in ("min_k", "max_k") else name
            assert_array_equal(table[name], np.concatenate([each[source] for each in tables]), name)
    assert labels.dims == named.dims


def test_mistakes_are_refused_early():
    assert {"max_gap", "intrinsics", "mask"} <= set(inspect.signature(cudaseg.Tracker).parameters)
    for options in ({"sparse": True}, {"depth": DEPTHS[0]}, {"speed": 1}):
        with pytest.raises(TypeError, match=next(iter(options))):
            cudaseg.Tracker(**options)
    with pytest.raises(ValueError, match="sensitivity"):
        cudaseg.Tracker(sensitivity=2)
    for gap in (-1, 2**31, 2**64):
        with pytest.raises(ValueError, match=f"max_gap must be a whole number from 0 to 2147483647, not {gap}"):
            cudaseg.Tracker(max_gap=gap)
    with pytest.raises(ValueError, match=r"min_size must be a whole number of 0 or more \(below 2\^64\)"):
        cudaseg.Tracker(min_size=2**64)
    with pytest.raises(ValueError, match="one by one"):
        cudaseg.Tracker(**CAMERA)(DEPTHS)
    with pytest.raises(ValueError, match="turn on track"):
        cudaseg.raytrace(DEPTHS, **CAMERA)
    with pytest.raises(ValueError, match="needs track"):
        cudaseg.raytrace(DEPTHS[0], max_gap=2)


@pytest.mark.parametrize("before", [0 * DEPTHS[0], DEPTHS[3, ::-1, ::-1] * 3], ids=["blank", "another scene"])
def test_labels_return_after_a_blank_frame_soon_after_an_earlier_cut(before):
    *_, last, _, again = map(cudaseg.Tracker(**CAMERA), [before, DEPTHS[0], DEPTHS[0], 0 * DEPTHS[0], DEPTHS[0]])
    assert_array_equal(again, last)


def test_a_short_video_is_not_taken_for_bands():
    whole = cudaseg.raytrace(DEPTHS, track=True, **CAMERA)
    assert_array_equal(cudaseg.raytrace(DEPTHS[:3], track=True, **CAMERA), whole[:3])
