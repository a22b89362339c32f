# SPDX-License-Identifier: Apache-2.0
"""Each everyday filter against NumPy or SciPy."""

import numpy as np
import pytest
from itk_images import blobs, need
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import filters, segmentation


@pytest.fixture(params=[(40, 50), (12, 20, 30)], ids=["2D", "3D"])
def values(request):
    return blobs(request.param) + 1


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide", "minimum", "maximum"])
def test_arithmetic_on_images_and_constants(itk, values, name):
    ours, numpys = getattr(itk, f"cuda_{name}_image_filter"), getattr(np, name)
    other = values[::-1].copy()
    assert_array_equal(ours(values, other), numpys(values, other))
    assert_array_equal(ours(values, constant=90), numpys(values, np.float32(90)))


def test_abs_threshold_and_mask(itk, values):
    assert_array_equal(itk.cuda_abs_image_filter(values - 100), abs(values - 100))
    mask = itk.cuda_binary_threshold_image_filter(values, lower_threshold=100, inside_value=1)
    assert_array_equal(mask, (values >= 100).astype("uint8"), strict=True)
    assert_array_equal(itk.cuda_mask_image_filter(values, mask_image=mask), values * mask)


def test_cast_and_rescale(itk, values):
    types = itk.Image[itk.F, values.ndim], itk.Image[itk.UC, values.ndim]
    assert_array_equal(itk.cuda_cast_image_filter(values, ttype=types), values.astype("uint8"), strict=True)
    rescaled = itk.cuda_rescale_intensity_image_filter(values, output_minimum=0, output_maximum=1)
    assert_allclose(rescaled, (values - 1) / 200, atol=1e-6)


def test_in_place_releases_the_input(itk, values):
    first = itk.CudaAddImageFilter.New(itk.image_from_array(values), constant=1)
    second = itk.cuda_multiply_image_filter(first, constant=2, in_place=True)
    assert_array_equal(itk.array_from_image(second), (values + 1) * 2)
    assert first.GetOutput().GetDataReleased()


def test_statistics(itk, values):
    statistics = itk.CudaStatisticsImageFilter.New(itk.image_from_array(values), backend="cpu")
    statistics.Update()
    assert (statistics.GetMinimum(), statistics.GetMaximum()) == (1, 201)
    assert statistics.GetMean() == pytest.approx(values.mean(dtype="float64"))
    assert statistics.GetSigma() == pytest.approx(values.std(dtype="float64", ddof=1))


def test_gaussians(itk, values):
    smooth = itk.cuda_smoothing_gaussian_image_filter(values, sigma=2)
    assert_allclose(smooth, ndimage.gaussian_filter(values, 2, mode="nearest"), rtol=1e-5)
    ramp = np.broadcast_to(3 * np.arange(values.shape[-1], dtype="uint8"), values.shape).copy()
    assert_allclose(itk.cuda_gradient_magnitude_gaussian_image_filter(ramp, sigma=1)[..., 5:-5], 3, rtol=1e-5)


def test_mean_and_median(itk, values):
    need(itk, "CudaMeanImageFilter")
    mean = itk.cuda_mean_image_filter(values, radius=2)
    assert_allclose(mean, ndimage.uniform_filter(values, 5, mode="nearest"), rtol=1e-5)
    radius = [2, 1, 0][: values.ndim]
    size = [2 * length + 1 for length in reversed(radius)]
    median = itk.cuda_median_image_filter(values, radius=radius)
    assert_array_equal(median, ndimage.median_filter(values, size, mode="nearest"))


def test_convolution(itk, values):
    need(itk, "CudaConvolutionImageFilter")
    kernel = np.arange(3**values.ndim, dtype="float32").reshape([3] * values.ndim)
    expected = ndimage.convolve(values, kernel, mode="nearest")
    assert_allclose(itk.cuda_convolution_image_filter(values, kernel_image=kernel), expected, rtol=1e-6)
    valid = itk.cuda_convolution_image_filter(values, kernel_image=kernel, output_region_mode="valid")
    assert_allclose(valid, expected[(slice(1, -1),) * values.ndim], rtol=1e-6)
    periodic = itk.PeriodicBoundaryCondition[itk.Image[itk.F, values.ndim]]()
    wrapped = itk.cuda_convolution_image_filter(values, kernel_image=kernel, boundary_condition=periodic)
    assert_allclose(wrapped, ndimage.convolve(values, kernel, mode="wrap"), rtol=1e-6)


def test_morphology(itk, values):
    assert_array_equal(itk.cuda_grayscale_dilate_image_filter(values, radius=2), ndimage.maximum_filter(values, 5))
    assert_array_equal(itk.cuda_grayscale_erode_image_filter(values, radius=2), ndimage.minimum_filter(values, 5))
    mask = (values > 100).astype("uint8")
    assert_array_equal(itk.cuda_binary_dilate_image_filter(mask, foreground_value=1), ndimage.maximum_filter(mask, 3))
    assert_array_equal(itk.cuda_binary_erode_image_filter(mask, foreground_value=1), ndimage.minimum_filter(mask, 3))


def test_morphology_takes_a_stock_structuring_element(itk, values):
    need(itk, "FlatStructuringElement")
    ball = itk.FlatStructuringElement[values.ndim].Ball(3)
    ours = itk.cuda_grayscale_dilate_image_filter(values, kernel=ball)
    assert_array_equal(ours, itk.grayscale_dilate_image_filter(values, kernel=ball))


def test_components_and_relabelling(itk, values):
    mask = (values > 130).astype("uint8")
    components = itk.cuda_connected_component_image_filter(itk.image_from_array(mask))
    expected = ndimage.label(mask)[0]
    assert_array_equal(itk.array_from_image(components), expected.astype("uint64"), strict=True)
    relabel = itk.CudaRelabelComponentImageFilter.New(components)
    relabel.Update()
    assert list(relabel.GetSizeOfObjectsInPixels()) == sorted(np.bincount(expected.ravel())[1:], reverse=True)


def test_distance_map(itk, values):
    mask = (values > 130).astype("uint8")
    distance = itk.cuda_signed_maurer_distance_map_image_filter(mask)
    assert_allclose(distance[mask == 0], ndimage.distance_transform_edt(1 - mask)[mask == 0], rtol=1e-6)


def test_thresholds_that_come_from_the_image(itk, values):
    above = itk.cuda_otsu_threshold_image_filter(values, inside_value=0, outside_value=1)
    assert_array_equal(above, values > filters.threshold_otsu(values))
    locally = itk.cuda_local_threshold_image_filter(values, block_size=7, offset=0.3)
    assert_array_equal(locally, values > filters.threshold_local(values, 7, offset=0.3))


def test_opening_and_closing(itk, values):
    opened = itk.cuda_grayscale_morphological_opening_image_filter(values, radius=1, safe_border=False)
    assert_array_equal(opened, ndimage.grey_opening(values, 3))
    mask = (values > 130).astype("uint8")
    closed = itk.cuda_binary_morphological_closing_image_filter(mask, radius=1, foreground_value=1, safe_border=False)
    assert_array_equal(closed, ndimage.grey_closing(mask, 3))


def test_cleaning_objects(itk, values):
    mask = (values > 130).astype("uint8")
    labels = ndimage.label(mask)[0].astype("uint16")
    assert_array_equal(itk.cuda_binary_fillhole_image_filter(mask, foreground_value=1), ndimage.binary_fill_holes(mask))
    assert_array_equal(itk.cuda_clear_border_image_filter(labels), segmentation.clear_border(labels))
    large = itk.cuda_remove_small_objects_image_filter(labels, minimum_object_size=30)
    assert_array_equal(large, labels * (np.bincount(labels.ravel())[labels] >= 30))
    assert_array_equal(
        itk.cuda_expand_labels_image_filter(labels, distance=2) > 0, segmentation.expand_labels(labels, 2) > 0
    )


def test_every_instantiation_can_be_made_and_printed(itk):
    names = [name for name in dir(itk.CudaSegmentation) if name.startswith("Cuda") and name.endswith("ImageFilter")]
    assert len(names) >= 24
    for name in names:
        for instantiation in getattr(itk, name).values():
            instance = instantiation.New(backend="cpu")
            assert instance.GetNameOfClass() == name
            assert "Backend: cpu" in str(instance)
