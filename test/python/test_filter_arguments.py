# SPDX-License-Identifier: Apache-2.0
"""The kinds of image that cudaseg.filters takes, and what it refuses."""

import numpy as np
import pytest
import SimpleITK as sitk
from filter_cases import GREY, LABELS, MASK, each_filter
from numpy.testing import assert_array_equal

from cudaseg import filters


@each_filter
def test_the_layout_and_the_threads_do_not_matter(run, image, options):
    expected, kept = run(image, threads=1, **options), image.copy()
    read_only = image.view()
    read_only.flags.writeable = False
    swapped = image.astype(image.dtype.newbyteorder())
    for same in (np.asfortranarray(image), image[::-1].copy()[::-1], swapped, read_only):
        assert_array_equal(run(same, threads=3, **options), expected, strict=True)
    assert_array_equal(image, kept)


@each_filter
def test_a_simpleitk_image_keeps_its_geometry(run, image, options):
    source = sitk.GetImageFromArray(image.astype("uint8") if image.dtype == bool else image)
    source.SetOrigin((1, 2, 3))
    result = run(source, **options)
    assert result.GetOrigin() == (1, 2, 3)
    assert_array_equal(sitk.GetArrayViewFromImage(result), run(image, **options))


@pytest.mark.parametrize("run", [filters.gaussian, filters.gradient_magnitude, filters.distance, filters.expand_labels])
def test_a_simpleitk_image_lends_its_spacing(run):
    source = sitk.GetImageFromArray(LABELS)
    source.SetSpacing((0.5, 1, 2))
    assert_array_equal(sitk.GetArrayFromImage(run(source)), run(LABELS, spacing=(2, 1, 0.5)))


@each_filter
def test_an_empty_image_gives_an_empty_one(run, image, options):
    if run is filters.threshold and not options:
        with pytest.raises(ValueError, match="needs a pixel"):
            run(image[:0])
    else:
        assert run(image[:0], **options).shape == image[:0].shape


def test_wide_integers_keep_their_values():
    image = GREY.astype("int64") - 2**40
    assert_array_equal(filters.erode(image), filters.erode(GREY).astype("int64") - 2**40, strict=True)
    assert_array_equal(filters.median(GREY.astype("float16")), filters.median(GREY).astype("float16"), strict=True)


def test_a_colour_picture_gets_a_warning():
    with pytest.warns(RuntimeWarning, match="colour picture"):
        filters.gaussian(np.zeros((32, 32, 3)))


@pytest.mark.parametrize(
    ("error", "text", "call"),
    [
        (TypeError, "read a file first", lambda: filters.gaussian("scan.tif")),
        (TypeError, "complex", lambda: filters.gaussian(GREY * 1j)),
        (TypeError, "masked", lambda: filters.gaussian(np.ma.array(GREY, mask=MASK))),
        (ValueError, "at most three axes", lambda: filters.gaussian(GREY[None])),
        (ValueError, "one band", lambda: filters.gaussian(sitk.Image((5, 5), sitk.sitkVectorUInt8, 3))),
        (ValueError, "beyond 2", lambda: filters.median(np.full((2, 2), 2**60))),
        (ValueError, "each of the image's 3 axes", lambda: filters.gaussian(GREY, (1, 2))),
        (ValueError, "not negative", lambda: filters.gaussian(GREY, -1)),
        (ValueError, "4096", lambda: filters.gaussian(GREY, 1e9)),
        (TypeError, "must be a number", lambda: filters.gaussian(GREY, "2")),
        (ValueError, "positive", lambda: filters.distance(MASK, spacing=0)),
        (ValueError, "'reflect'", lambda: filters.mean(GREY, mode="edge")),
        (ValueError, "no effect", lambda: filters.mean(GREY, cval=1)),
        (ValueError, "cannot hold", lambda: filters.median(GREY, mode="constant", cval=-1)),
        (ValueError, "odd", lambda: filters.median(GREY, 4)),
        (TypeError, "whole number", lambda: filters.mean(GREY, 3.0)),
        (ValueError, "out of range", lambda: filters.mean(GREY, 2**40 + 1)),
        (ValueError, "too large", lambda: filters.mean(GREY, 2**40 + 1, mode="wrap")),
        (ValueError, "3 axes", lambda: filters.convolve(GREY, np.ones((3, 3)))),
        (TypeError, "radius=3", lambda: filters.erode(MASK, 3)),
        (ValueError, "only one of", lambda: filters.erode(MASK, radius=1, size=3)),
        (ValueError, "not 0", lambda: filters.erode(MASK, np.zeros((3, 3, 3)))),
        (ValueError, "too large", lambda: filters.erode(MASK, radius=1e4)),
        (ValueError, "'otsu' or 'local'", lambda: filters.threshold(GREY, "li")),
        (ValueError, "NaN", lambda: filters.threshold(GREY, np.nan)),
        (ValueError, "needs a pixel", lambda: filters.threshold(GREY * np.nan)),
        (ValueError, "only for", lambda: filters.threshold(GREY, block_size=5)),
        (ValueError, "not for 'local'", lambda: filters.threshold(GREY, "local", mask=MASK)),
        (ValueError, "the image's", lambda: filters.threshold(GREY, mask=MASK[0])),
        (ValueError, "from 1 to 3", lambda: filters.label(MASK, connectivity=26)),
        (TypeError, "uint16, uint32 or uint64", lambda: filters.label(MASK, label_type="int8")),
        (ValueError, "do not fit", lambda: filters.label(np.arange(140000) % 2, label_type="uint16")),
        (TypeError, "threshold it first", lambda: filters.remove_small(GREY / 2)),
        (ValueError, "at least 0", lambda: filters.remove_small(MASK, -1)),
        (ValueError, "objects must be", lambda: filters.remove_small(MASK, objects="all")),
        (ValueError, "0 or more", lambda: filters.expand_labels(LABELS, -1)),
        (ValueError, "threads", lambda: filters.label(MASK, threads=0)),
        (ValueError, "cuda", lambda: filters.label(MASK, backend="gpu")),
    ],
)
def test_bad_input_is_named(error, text, call):
    with pytest.raises(error, match=text):
        call()
