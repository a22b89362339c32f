# SPDX-License-Identifier: Apache-2.0
"""Camera matrices, point clouds, and the extents of planes."""

import numpy as np
import pytest
import shapely
from depth_scenes import CAMERA, MATRIX, cloud_of, room
from numpy.testing import assert_allclose, assert_array_equal
from samples import HAS_RAYS
from scipy.spatial.transform import Rotation
from skimage import data, img_as_float

import cudaseg

pytestmark = pytest.mark.skipif(not HAS_RAYS, reason="built without ray tracing")
DEPTH, _ = room(0)
CLOUD = cloud_of(DEPTH)


def vectors(table, form):
    return np.column_stack([table[form.format(axis)] for axis in "xyz"])


@pytest.mark.parametrize("matrix", [MATRIX, MATRIX.tolist(), MATRIX.ravel(), np.asfortranarray(MATRIX, "float32")])
def test_a_matrix_is_its_four_numbers(matrix):
    _, table = cudaseg.raytrace(DEPTH, intrinsics=matrix, depth_scale=1000, table=True)
    _, expected = cudaseg.raytrace(DEPTH, intrinsics=(150, 140, 81, 58), depth_scale=1000, table=True)
    np.testing.assert_equal(table, expected)


@pytest.mark.parametrize(
    ("image", "options", "words"),
    [
        (DEPTH, CAMERA | {"intrinsics": MATRIX.T}, "transposed"),
        (DEPTH, CAMERA | {"intrinsics": MATRIX + np.diag([2, 0], 1)}, "skew"),
        (DEPTH, CAMERA | {"intrinsics": np.eye(4)}, r"matrix\[:3, :3\]"),
        (DEPTH, CAMERA | {"intrinsics": [[150, 140], [81, 58]]}, "3 x 3"),
        (DEPTH, CAMERA | {"intrinsics": (150, 140, 81, 58, 1000)}, "FX,FY,CX,CY"),
        (DEPTH, {"depth_noise": 0.01}, "needs intrinsics"),
        (DEPTH, {"kind": "points"}, "three bands"),
        (np.dstack([CLOUD, DEPTH]), {"kind": "points"}, "channel"),
        (CLOUD, CAMERA, "kind to points"),
        (CLOUD, CAMERA | {"kind": "points"}, "need no intrinsics"),
        (CLOUD * 1000, {"kind": "points"}, "millimetres"),
        (data.astronaut() / 255, {"kind": "points"}, "pinhole"),
    ],
)
def test_mistakes_name_their_remedy(image, options, words):
    with pytest.raises(ValueError, match=words):
        cudaseg.raytrace(image, **options)


def test_a_cloud_has_the_labels_and_the_table_of_its_depth():
    expected, planes = cudaseg.raytrace(DEPTH, **CAMERA, table=True)
    with_colour = np.dstack([CLOUD[..., :2] * 1000, np.where(DEPTH == 0, np.nan, DEPTH), DEPTH % 7])
    labels, table = cudaseg.raytrace(with_colour, kind="points", channel=(1, 2, 3), depth_scale=1000, table=True)
    assert_array_equal(labels, expected)
    assert list(table) == list(planes)
    for name, column in planes.items():
        assert_allclose(table[name], column, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("seed", range(6))
def test_extents_are_those_of_the_points_in_any_frame(seed):
    random = np.random.default_rng(seed)
    cloud = CLOUD @ Rotation.random(random_state=seed).as_matrix().T + random.normal(0, 10**seed, 3)
    labels, table = cudaseg.raytrace(cloud, kind="points", table=True)
    assert_array_equal(labels == 0, DEPTH == 0)
    large = np.flatnonzero(table["pixels"] > 300)
    assert len(large) >= 5
    for row in large:
        points = cloud[labels == table["label"][row]]
        for form, expected in (
            ("centroid_{}_m", points.mean(0)),
            ("min_{}_m", points.min(0)),
            ("max_{}_m", points.max(0)),
        ):
            assert_allclose(vectors(table, form)[row], expected, rtol=1e-12, atol=1e-9)
        normal = vectors(table, "normal_{}")[row]
        assert np.abs(points @ normal + table["distance_m"][row]).mean() < 0.015
        in_plane = (points - points[0]) @ np.linalg.svd(normal[None])[2][1:].T
        area = shapely.minimum_rotated_rectangle(shapely.multipoints(in_plane)).area
        assert table["length_m"][row] * table["width_m"][row] == pytest.approx(area, rel=0.06)


def test_a_turned_square_has_its_own_sides():
    y, x = np.indices((200, 200)) - 100
    depth = np.where((np.abs(3 * x + 4 * y) <= 250) & (np.abs(4 * x - 3 * y) <= 250), 2.0, 0)
    _, table = cudaseg.raytrace(depth, intrinsics=(200, 200, 100, 100), depth_scale=1, table=True)
    assert_allclose([table["length_m"], table["width_m"]], 1)


@pytest.mark.parametrize("origin", [(0, 0, 0), (3, 1, 2)])
@pytest.mark.parametrize("noise", [0, 0.002])
def test_a_cloud_of_one_wall_is_one_plane(origin, noise):
    depth = 2000 * (1 + np.random.default_rng(0).normal(0, noise, DEPTH.shape))
    labels, table = cudaseg.raytrace(cloud_of(depth) + origin, kind="points", table=True)
    assert (labels == 1).all()
    assert_allclose([table["normal_z"][0], table["distance_m"][0]], [-1, 2 + origin[2]], atol=0.005)


@pytest.mark.parametrize("options", [{}, {"kind": "colour"}, {"rgb": True}, {"track": True}])
@pytest.mark.parametrize(
    "cloud",
    [CLOUD, np.float32(np.where(DEPTH[..., None] > 0, CLOUD, np.nan)), np.int16(CLOUD * 1000), CLOUD[..., ::-1] + 20],
)
def test_a_cloud_is_not_taken_for_colour(cloud, options):
    with pytest.raises(ValueError, match="set kind to points"):
        cudaseg.raytrace(cloud, **options)
    assert cudaseg.raytrace(cloud, kind="bands").any()


def test_pictures_in_floats_are_not_taken_for_clouds():
    y, x = np.indices((90, 120)) / 120
    pictures = [img_as_float(load())[::4, ::4] for load in (data.astronaut, data.coffee, data.chelsea, data.colorwheel)]
    for picture in pictures:
        assert cudaseg.raytrace((picture - 0.45) / 0.22).all()
    for picture in [*pictures, np.dstack([x, y, 0 * x + 0.5]), np.dstack([x, y, 1 - x]), np.dstack([x, y, x * y])]:
        assert cudaseg.raytrace(picture).all()
        assert cudaseg.raytrace(np.float32(255 * picture), kind="colour").all()


def test_near_points_count_under_a_distant_sky():
    cloud = CLOUD.copy()
    cloud[:70] *= 1000 / cloud[:70, :, 2:]
    assert (cudaseg.raytrace(cloud, kind="points", depth_scale=1)[70:] > 0).mean() > 0.9


@pytest.mark.parametrize("pitch", [0.6, 1, 1.4])
@pytest.mark.parametrize("floor", [0, 0.75, -0.5])
@pytest.mark.parametrize("decimals", [3, 9])
def test_a_floor_without_noise_faces_its_camera_in_the_worlds_frame(pitch, floor, decimals):
    y, x = np.indices((120, 160))
    sine, cosine = np.sin(pitch), np.cos(pitch)
    rays = np.dstack([(x - 80) / 150, (y - 60) / 150, np.ones(x.shape)])
    rays = rays @ np.array([[0, -sine, cosine], [-1, 0, 0], [0, -cosine, -sine]]).T
    depth = -1.2 / rays[..., 2:]
    _, table = cudaseg.raytrace(
        np.float32((rays * depth + [0.2, 0, 1.2 + floor]).round(decimals)), kind="points", table=True
    )
    assert_allclose(vectors(table, "normal_{}"), [[0, 0, 1]], atol=1e-3)
    assert_allclose(table["mean_depth_m"], depth.mean(), 0.1)


@pytest.mark.parametrize(
    "cloud", [np.dstack([CLOUD, np.ones(DEPTH.shape)]), np.stack([CLOUD] * 6)], ids=["xyzw", "stack"]
)
def test_padded_and_stacked_clouds_are_not_taken_for_colour(cloud):
    with pytest.raises(ValueError, match="point cloud"):
        cudaseg.raytrace(cloud)
