# SPDX-License-Identifier: Apache-2.0
"""`measure` and `contacts`, beside scikit-image and ITK, and for each kind of array."""

import h5py
import numpy as np
import pytest
import SimpleITK as sitk
import xarray
import zarr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from samples import hills
from scipy.spatial.transform import Rotation
from skimage.measure import regionprops_table

import cudaseg
import cudaseg.dask


def blobs(*shape, seed=0):
    """Basins with background between some of them, and with gaps in their numbers."""
    relief = hills(*shape, seed=seed)
    return cudaseg.watershed(relief, relief=True, channel_axis=None) * 3 * (relief < np.quantile(relief, 0.8))


def as_image(array, spacing, turned=False):
    image = sitk.GetImageFromArray(array)
    image.SetSpacing(spacing[::-1])
    image.SetOrigin([10, -20, 5][: array.ndim])
    if turned:
        angles = [0.3, 0.5, -0.9] if array.ndim == 3 else [0, 0, 0.7]
        image.SetDirection(Rotation.from_rotvec(angles).as_matrix()[: array.ndim, : array.ndim].ravel())
    return image


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int64", "float32", "float64"])
@pytest.mark.parametrize(("shape", "spacing"), [((40, 70), (0.5, 2)), ((10, 20, 40), (2, 0.5, 0.7))])
def test_it_agrees_with_regionprops(shape, spacing, dtype):
    labels = blobs(*shape)
    image = (np.random.default_rng(1).random((*shape, 2)) * 200).astype(dtype)
    table = cudaseg.measure(labels, image, spacing=spacing)
    names = "label num_pixels area bbox centroid equivalent_diameter_area inertia_tensor_eigvals axis_major_length"
    names += " intensity_mean intensity_std intensity_min intensity_max"
    peer = regionprops_table(labels, image.astype(float), names.split(), spacing=spacing)
    pairs = {"label": "label", "pixels": "num_pixels", "area" if len(shape) == 2 else "volume": "area"}
    pairs |= {"equivalent_diameter": "equivalent_diameter_area", "major_axis": "axis_major_length"}
    pairs |= {f"{s}_{c + 1}": f"intensity_{s}-{c}" for s in ("mean", "std", "min", "max") for c in (0, 1)}
    for axis, (index, position) in enumerate(list(zip("ijk", "xyz", strict=True))[: len(shape)][::-1]):
        pairs |= {f"min_{index}": f"bbox-{axis}", f"centroid_{position}": f"centroid-{axis}"}
        assert_array_equal(table[f"max_{index}"] + 1, peer[f"bbox-{axis + len(shape)}"])
    for ours, theirs in pairs.items():
        assert_allclose(table[ours], peer[theirs], rtol=1e-11, atol=1e-11, err_msg=ours)
    inertias = [peer[f"inertia_tensor_eigvals-{i}"] for i in range(len(shape))]
    variance = inertias[1] if len(shape) == 2 else (inertias[1] + inertias[2] - inertias[0]) / 2
    assert_allclose(table["minor_axis"] ** 2 / (16 if len(shape) == 2 else 20), variance, atol=1e-9)


def test_the_perimeter_is_that_of_crofton():
    labels = blobs(50, 60)
    peer = regionprops_table(labels, properties=["perimeter_crofton"])["perimeter_crofton"]
    assert_allclose(cudaseg.measure(labels)["perimeter"], peer, rtol=1e-12)


@pytest.mark.parametrize("spacing", [(0.5, 0.5), (2, 0.5), (1.5, 1.5, 1.5), (2, 0.5, 0.7)])
def test_it_agrees_with_itk(spacing):
    shape = (10, 20, 40)[-len(spacing) :]
    labels, image = (as_image(array, spacing, True) for array in (blobs(*shape), hills(*shape, seed=2)))
    table = cudaseg.measure(labels, image)
    shapes, statistics = sitk.LabelShapeStatisticsImageFilter(), sitk.LabelStatisticsImageFilter()
    shapes.Execute(labels)
    statistics.Execute(image, labels)
    assert list(table["label"]) == sorted(shapes.GetLabels())

    def theirs(getter):
        return np.array([getter(int(label)) for label in table["label"]])

    def ours(*names):
        return np.array([table[name] for name in names[: len(shape)]]).T

    for name, getter in {
        "volume" if len(shape) == 3 else "area": shapes.GetPhysicalSize,
        "border_pixels": shapes.GetNumberOfPixelsOnBorder,
        "border_contact": shapes.GetPerimeterOnBorder,
        "mean_1": statistics.GetMean,
        "min_1": statistics.GetMinimum,
        "max_1": statistics.GetMaximum,
        "sum_1": statistics.GetSum,
    }.items():
        assert_allclose(table[name], theirs(getter), rtol=1e-11, err_msg=name)
    count = table["pixels"]
    assert_allclose(table["std_1"] ** 2 * count, theirs(statistics.GetVariance) * (count - 1), atol=1e-7)
    assert_allclose(ours("centroid_x", "centroid_y", "centroid_z"), theirs(shapes.GetCentroid), atol=1e-10)
    lengths = ours("minor_axis", *["middle_axis"] * (len(shape) - 2), "major_axis")
    moments = theirs(shapes.GetPrincipalMoments)
    assert_allclose(lengths**2 / (20 if len(shape) == 3 else 16), moments, atol=1e-8)
    is_long = moments[:, -1] > 1.1 * moments[:, -2] + 1e-6
    cosines = (ours("major_x", "major_y", "major_z") * theirs(shapes.GetPrincipalAxes)[:, -len(shape) :]).sum(1)
    assert is_long.sum() > 5
    assert_allclose(abs(cosines[is_long]), 1, atol=1e-8)
    if len(set(spacing)) == 1:  # ITK keeps the weights of a cube for any other voxel, and has them to 7 digits.
        assert_allclose(table["surface" if len(shape) == 3 else "perimeter"], theirs(shapes.GetPerimeter), rtol=1e-6)
        assert_allclose(table["sphericity"], theirs(shapes.GetRoundness), rtol=1e-6)


@pytest.mark.parametrize("axis", [0, 2])
def test_a_rod_among_thick_slices_has_its_surface_whichever_way_it_points(axis):
    """With the weights of a cubic voxel, a rod along z would lose over a quarter."""
    spacing = (2, 0.5, 0.5)
    position = list(np.ix_(*(np.arange(-44.9, 45, step) for step in spacing)))
    position[axis] = np.maximum(abs(position[axis]) - 30, 0)
    rod = sum(p**2 for p in position) < 10**2
    assert_allclose(cudaseg.measure(rod, spacing=spacing)["surface"], 2 * np.pi * 10 * 60 + 400 * np.pi, rtol=0.08)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=2), st.integers(1, 70), st.integers(0, 99))
def test_contacts_are_those_of_shifted_arrays(outer, width, seed):
    random, shape = np.random.default_rng(seed), (*outer, width)
    labels, relief, spacing = random.integers(0, 6, shape), random.normal(size=shape), random.random(len(shape)) + 0.5
    expected = {}
    for axis, step in enumerate(spacing):
        sides = [np.moveaxis(a, axis, 0)[part].ravel() for a in (labels, relief) for part in np.s_[1:, :-1]]
        for a, b, *heights in zip(*sides, strict=True):
            if 0 != a != b != 0:
                faces, area, lowest = expected.get((min(a, b), max(a, b)), (0, 0, np.inf))
                expected[min(a, b), max(a, b)] = faces + 1, area + spacing.prod() / step, min(lowest, max(heights))
    table = cudaseg.contacts(labels, relief, spacing=spacing)
    actual = np.column_stack([table[name] for name in ("label_a", "label_b", "faces", "area", "pass_1")])
    assert_allclose(actual, np.reshape([pair + expected[pair] for pair in sorted(expected)], (-1, 5)), rtol=1e-12)


def test_the_flat_area_is_that_of_a_tilted_plane():
    z, y, x = np.ogrid[:30, :60, :60]
    table = cudaseg.contacts(1 + (x > 0.5 * y + 0.25 * z + 10.1))
    assert_allclose(table["flat_area"], 30 * 60 * np.sqrt(1 + 0.5**2 + 0.25**2), rtol=0.01)
    assert list(table) == ["label_a", "label_b", "faces", "area", "flat_area"]


LABELS, IMAGE = blobs(12, 30, 50), hills(12, 30, 50, 3, seed=3)


@pytest.mark.parametrize("function", [cudaseg.measure, cudaseg.contacts])
def test_every_kind_of_array_and_budget_gives_the_same_table(function):
    expected = function(LABELS, IMAGE)
    with h5py.File("a.h5", "w") as file:
        file["labels"], file["image"] = LABELS, IMAGE
        assert_equal(function(file["labels"], file["image"], memory="900K", threads=1), expected)
    assert_equal(function(zarr.array(LABELS.astype("int64")), zarr.array(np.moveaxis(IMAGE, -1, 1))), expected)
    assert_equal(function(LABELS.astype(">f4"), [IMAGE[..., 0], IMAGE[..., 1:]]), expected)
    assert_equal(function(np.asfortranarray(LABELS), np.moveaxis(IMAGE, -1, 0)), expected)
    assert_equal(function(np.ma.masked_equal(np.where(LABELS, LABELS.astype(int), -1), -1), IMAGE), expected)
    assert_equal(function(sitk.GetImageFromArray(LABELS), sitk.GetImageFromArray(IMAGE, isVector=True)), expected)
    named = xarray.DataArray(IMAGE, dims=["z", "y", "x", "c"]).transpose("c", "x", "z", "y")
    assert_equal(function(xarray.DataArray(LABELS, dims=["z", "y", "x"]), named), expected)


@pytest.mark.parametrize("name", ["measure", "contacts"])
@pytest.mark.parametrize("depth", [None, 1, 5])
def test_dask_gives_the_same_table(name, depth):
    labels, image = zarr.array(LABELS, chunks=(2, 16, 16)), zarr.array(IMAGE, chunks=(5, 20, 20, 1))
    table = getattr(cudaseg.dask, name)(labels, image, slab_depth=depth, spacing=(2, 1, 1))
    assert_equal(table, getattr(cudaseg, name)(LABELS, IMAGE, spacing=(2, 1, 1)))


def test_dask_measures_its_own_labels_on_workers():
    import distributed

    relief = hills(60, 70)
    image = zarr.create_array("relief.zarr", data=relief, chunks=(16, 70))
    loopback = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, processes=False, **loopback) as cluster, distributed.Client(cluster):
        table = cudaseg.dask.measure(cudaseg.dask.watershed(image, relief=True), image, slab_depth=25)
    assert_equal(table, cudaseg.measure(cudaseg.watershed(relief, relief=True), relief))


def test_the_watersheds_table_has_the_same_numbers():
    relief = hills(9, 40, 50)
    labels, own = cudaseg.watershed(relief, relief=True, spacing=(2, 1, 1), table=True)
    table = cudaseg.measure(labels, relief, spacing=(2, 1, 1))
    for name, column in own.items():
        assert_allclose(column, table[{"voxels": "pixels", "mean": "mean_1"}.get(name, name)], rtol=1e-14)


def test_labels_without_a_place_take_that_of_their_image():
    image = as_image(IMAGE[..., 0], (2, 0.5, 0.7), True)
    assert_equal(cudaseg.measure(LABELS, image), cudaseg.measure(as_image(LABELS, (2, 0.5, 0.7), True), image))


def test_missing_pixels_and_chosen_channels():
    labels, image = [[1, 1, 1, 2]], np.array([[3.0, 5, -99, np.nan]])
    for table in (cudaseg.measure(labels, image, no_data=-99), cudaseg.measure(labels, np.ma.masked_less(image, 0))):
        assert_equal([table[name] for name in ("mean_1", "pixels_1", "pixels")], [[4, np.nan], [2, 0], [3, 1]])
    table = cudaseg.measure(LABELS, [IMAGE, LABELS], channel=[3, 1])
    assert_equal(table["sum_1"], cudaseg.measure(LABELS, IMAGE)["sum_3"])
    assert_equal(table["max_3"], table["label"])


def test_no_labels_give_columns_without_rows():
    table = cudaseg.measure(np.zeros((4, 5), bool), np.ones((4, 5)))
    assert {len(column) for column in table.values()} == {0}
    assert "mean_1" in table


@pytest.mark.parametrize(
    ("labels", "image", "keywords", "error", "text"),
    [
        ([[1, -1]], None, {}, ValueError, "holds -1, which is no label"),
        ([[1, 0.5]], None, {}, ValueError, "holds 0.5, which is no label"),
        ([1, 2], None, {}, ValueError, "2D or 3D"),
        ("labels.tif", None, {}, TypeError, "read a file first"),
        (LABELS, [IMAGE, IMAGE[1:]], {}, ValueError, "image 2 has the shape"),
        (LABELS, IMAGE, {"channel": 4}, ValueError, "3 channels"),
        (LABELS, None, {"channel": 1}, ValueError, "needs an image"),
        (LABELS, IMAGE, {"memory": "10K"}, ValueError, "give it a memory of"),
        (LABELS, IMAGE, {"level": 2}, TypeError, "no keyword 'level'$"),
        (LABELS, IMAGE, {"nodata": 2}, TypeError, "did you mean 'no_data'"),
        (as_image(LABELS, (1, 1, 1)), as_image(LABELS, (2, 1, 1)), {}, ValueError, "another grid"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(labels, image, keywords, error, text):
    with pytest.raises(error, match=text):
        cudaseg.measure(labels, image, **keywords)


def test_channels_that_could_be_slices_must_be_named():
    labels, image = np.ones((3, 8, 8), int), np.zeros((3, 3, 8, 8)) + np.reshape([10, 20, 30], (3, 1, 1, 1))
    with pytest.raises(ValueError, match="give channel_axis"):
        cudaseg.measure(labels, image)
    assert cudaseg.measure(labels, image, channel_axis=0)["mean_3"] == 30


def test_true_is_one_whichever_byte_holds_it():
    mask = np.array([[255, 255, 1, 0]], "uint8").view(bool)
    assert cudaseg.measure(mask, mask)["sum_1"].tolist() == [3]
    assert cudaseg.filters.convolve(mask, np.ones((1, 1))).tolist() == [[1, 1, 1, 0]]
