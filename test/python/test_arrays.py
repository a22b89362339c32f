# SPDX-License-Identifier: Apache-2.0
"""Arrays and images as people have them."""

import hypothesis.extra.numpy as arrays
import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from samples import HAS_RAYS, TISSUE, each_filter, hills
from skimage import measure, segmentation

import cudaseg


def layouts(array):
    yield np.asfortranarray(array)
    yield array.astype(array.dtype.newbyteorder())
    yield np.repeat(array, 2, 1)[:, ::2]
    yield array[::-1].copy()[::-1]
    yield np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@each_filter
def test_any_layout_gives_the_same_labels_and_is_left_as_it_was(run, image, options):
    expected = run(image, **options)
    assert expected.dtype == np.uint32
    assert expected.max() > 1
    for other in layouts(image):
        assert_array_equal(run(other, **options), expected)
        assert_array_equal(other, image)
    if image.shape[-1] == 3:
        assert_array_equal(run(np.moveaxis(image, -1, 0), channel_axis=0, **options), expected)


@each_filter
def test_out_may_have_any_layout(run, image, options):
    expected = run(image, **options)
    for out in (np.zeros(expected.shape, "uint64"), np.zeros(expected.shape, ">u2", order="F")):
        assert run(image, out=out, **options) is out
        assert_array_equal(out, expected)


@given(
    arrays.arrays("uint8", arrays.array_shapes(min_dims=2, max_dims=3, max_side=7), elements=st.integers(0, 3)),
    st.data(),
)
def test_every_type_gives_the_same_labels(values, data):
    dtype = data.draw(
        arrays.integer_dtypes() | arrays.unsigned_integer_dtypes() | arrays.floating_dtypes() | arrays.boolean_dtypes()
    )
    other = values.astype(dtype)
    values = other.astype("uint8")
    assert_array_equal(
        cudaseg.watershed(other, relief=True, channel_axis=None),
        cudaseg.watershed(values, relief=True, channel_axis=None),
    )
    # With no cost for shape, the least scale joins just what is equal.
    segments = cudaseg.grow(other, 0.01, shape=0, channel_axis=None)
    assert_array_equal(segments, measure.label(values + 1, connectivity=1))


def test_a_relief_without_ties_has_the_basins_of_scikit_image():
    relief = hills(20, 30, 40, dtype="float64")
    ours, theirs = cudaseg.watershed(relief, relief=True), segmentation.watershed(relief)
    assert_array_equal(ours, theirs)


def test_masked_arrays_and_nested_lists():
    values = hills(20, 30)
    assert_array_equal(
        cudaseg.watershed(np.ma.masked_greater(values, 70)), cudaseg.watershed(np.where(values > 70, np.nan, values))
    )
    assert cudaseg.watershed([[0, 5, 5, 0]], relief=True).tolist() == [[1, 1, 2, 2]]


def test_simpleitk_keeps_its_geometry_and_gives_the_pixel_size():
    image = sitk.GetImageFromArray(TISSUE, isVector=True)
    image.SetSpacing((0.00025, 0.00025))
    image.SetDirection((0, -1, 1, 0))
    labels = cudaseg.nuclei(image)
    assert (labels.GetDirection(), labels.GetPixelID()) == ((0, -1, 1, 0), sitk.sitkUInt32)
    assert_array_equal(sitk.GetArrayViewFromImage(labels), cudaseg.nuclei(TISSUE, mpp=0.25))
    with pytest.raises(ValueError, match="another grid"):
        cudaseg.nuclei(image, mask=sitk.Image((170, 130), sitk.sitkUInt8))


@pytest.mark.parametrize("label_type", ["uint16", "uint32", "uint64"])
def test_itk_keeps_its_geometry(label_type):
    itk = pytest.importorskip("itk")
    values = hills(9, 20, 30)
    image = itk.image_from_array(values)
    image.SetSpacing((1, 2, 3))
    image.SetOrigin((4, 5, 6))
    labels = cudaseg.watershed(image, label_type=label_type)
    assert (tuple(labels.GetSpacing()), tuple(labels.GetOrigin())) == ((1, 2, 3), (4, 5, 6))
    assert_array_equal(itk.array_view_from_image(labels), cudaseg.watershed(values, spacing=(3, 2, 1)))
    colour = itk.image_from_array(TISSUE, is_vector=True)
    assert_array_equal(itk.array_from_image(cudaseg.grow(colour, 30)), cudaseg.grow(TISSUE, 30))


def test_a_tensor_gives_a_tensor():
    torch = pytest.importorskip("torch")
    values = hills(20, 30)
    labels = cudaseg.watershed(torch.tensor(values, requires_grad=True).T, mask=torch.ones(30, 20, dtype=bool))
    assert isinstance(labels, torch.Tensor)
    assert_array_equal(labels.numpy(), cudaseg.watershed(values.T))


GREY = hills(20, 30)
WORDS = np.ones((20, 30), "uint32")


@pytest.mark.parametrize(
    ("name", "image", "options", "error", "cause"),
    [
        ("watershed", "scan.nii", {}, TypeError, "read a file first"),
        ("watershed", GREY.astype(complex), {}, TypeError, "complex128"),
        ("watershed", GREY[0], {}, ValueError, "2D or 3D"),
        ("watershed", GREY[:0], {}, ValueError, "not empty"),
        ("watershed", np.full((3, 3), 2**60), {}, ValueError, r"2\^53"),
        ("watershed", GREY, {"mask": GREY.T}, ValueError, "the mask has the shape"),
        ("watershed", GREY, {"markers": GREY}, ValueError, "whole numbers"),
        ("watershed", GREY, {"markers": -WORDS.astype(int)}, ValueError, "whole numbers"),
        ("watershed", GREY, {"markers": WORDS, "level": 1}, ValueError, "markers"),
        ("watershed", GREY, {"split_objects": True, "relief": True}, ValueError, "exclude"),
        ("watershed", GREY, {"sigma": -1}, ValueError, "sigma"),
        ("watershed", GREY, {"min_size": 1.5}, TypeError, "min_size"),
        ("watershed", GREY, {"spacing": (1, 0)}, ValueError, "spacing"),
        ("watershed", GREY, {"channel_axis": 5}, ValueError, "channel_axis"),
        ("watershed", GREY, {"label_type": "int32"}, TypeError, "uint16, uint32 or uint64"),
        ("watershed", GREY, {"out": WORDS.T}, ValueError, "out has the shape"),
        ("watershed", WORDS, {"out": WORDS[:]}, ValueError, "shares memory"),
        ("watershed", GREY, {"backend": "gpu"}, ValueError, "use auto, cpu or cuda"),
        ("watershed", GREY, {"memory": "1,5G"}, ValueError, "512M"),
        (
            "watershed",
            np.indices((600, 600)).sum(0) % 2,
            {"relief": True, "label_type": "uint16"},
            ValueError,
            "180000",
        ),
        ("grow", GREY, {"scale": 5, "band_weights": (1, 2)}, ValueError, "weight"),
        ("grow", GREY, {"scale": 5, "rule": "any"}, ValueError, "'best-fit'"),
        ("nuclei", TISSUE, {}, ValueError, "no pixel size; give it in micrometres with mpp"),
        ("nuclei", GREY, {"mpp": 0.5}, ValueError, "fluorescence"),
        ("nuclei", TISSUE, {"mpp": 0.5, "probability": TISSUE[..., 0] * 1.0}, ValueError, "from 0 to 1"),
        ("raytrace", GREY, {"depth_scale": 1}, ValueError, "intrinsics"),
        ("raytrace", GREY, {"unvisited": 9}, ValueError, "sparse"),
    ],
)
def test_bad_input_is_named(name, image, options, error, cause):
    if name == "raytrace" and not HAS_RAYS:
        error, cause = RuntimeError, "leaves ray tracing out"
    with pytest.raises(error, match=cause):
        getattr(cudaseg, name)(image, **options)
