# SPDX-License-Identifier: Apache-2.0
"""A DICOM file with several frames, and series that give no positions."""

import numpy as np
import pytest
from image_files import CT, dicom_element, noise, numbers, write_dicom_file, write_dicom_frames
from numpy.testing import assert_array_equal
from program import assert_reads_as, refusal, segment, segment_array, watershed

VOLUME = noise(4, 6, 7).astype("int16")
ULTRASOUND = "1.2.840.10008.5.1.4.1.1.3.1"
DOSE, DOSE_OFFSETS = "1.2.840.10008.5.1.4.1.1.481.2", (0x3004, 0xC)
CAPTURE, SLICE_LOCATIONS = "1.2.840.10008.5.1.4.1.1.7.3", (0x18, 0x2005)


@pytest.mark.parametrize("source", ["one/in.dcm", "one"])
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [0, 2, 1, 3], [3, 0, 2, 1]])
def test_frames_are_sorted_by_position(source: str, order: list[int]) -> None:
    write_dicom_frames("one/in.dcm", VOLUME[order], [10 + 2.5 * z for z in order])
    assert watershed(source, "out.nrrd").stderr == ""
    assert numbers("out.nrrd", "space origin") == [1, 2, 10]
    assert numbers("out.nrrd", "space directions") == [0.5, 0, 0, 0, 0.75, 0, 0, 0, 2.5]
    assert_reads_as(source, VOLUME - 3)


def test_falling_frames_keep_their_order_as_in_itk() -> None:
    write_dicom_frames("in.dcm", VOLUME, [6, 4, 2, 0])
    watershed("in.dcm", "out.nrrd")
    assert numbers("out.nrrd", "space origin") == [1, 2, 6]
    assert numbers("out.nrrd", "space directions")[-1] == -2
    assert_reads_as("in.dcm", VOLUME - 3)


def test_each_frame_has_its_own_slope() -> None:
    slopes = [0.3, 2, 1, 0.5]
    write_dicom_frames("in.dcm", VOLUME, [0, 2, 1, 3], slopes)
    assert_reads_as("in.dcm", (VOLUME * np.array(slopes)[:, None, None] - 3)[[0, 2, 1, 3]])


def test_uneven_frames_are_refused() -> None:
    write_dicom_frames("in.dcm", VOLUME, [0, 1, 2, 6])
    assert "1 to 4 mm apart" in refusal("in.dcm", "out.mha")


def test_frames_at_one_position_are_time_points() -> None:
    write_dicom_frames("in.dcm", VOLUME, [0, 1, 0, 1])
    assert "--time" in refusal("in.dcm", "out.mha")
    assert_array_equal(segment("in.dcm", "--relief", "--time", 2), segment_array(VOLUME[2:], "--relief"))


def test_frames_of_a_cine_loop_are_time_points() -> None:
    write_dicom_file("in.dcm", VOLUME, ULTRASOUND, dicom_element(0x28, 9, b"AT", b"\x18\0\x63\x10"))
    assert "--time" in refusal("in.dcm", "out.mha")
    assert_array_equal(segment("in.dcm", "--relief", "--time", 3), segment_array(VOLUME[2:3], "--relief"))


def test_frames_without_positions_are_a_pixel_apart() -> None:
    write_dicom_file("in.dcm", VOLUME, ULTRASOUND, dicom_element(0x28, 0x30, b"DS", "0.2\\0.2"))
    assert "an order and no positions" in watershed("in.dcm", "out.mha").stderr
    assert numbers("out.mha", "ElementSpacing") == [0.2, 0.2, 0.2]
    assert_reads_as("in.dcm", VOLUME)


def write_listed_frames(kind: str, tag: tuple[int, int], distances: list[float]) -> None:
    write_dicom_file(
        "in.dcm",
        VOLUME,
        kind,
        dicom_element(0x20, 0x32, b"DS", "1\\2\\10"),
        dicom_element(0x20, 0x37, b"DS", "1\\0\\0\\0\\1\\0"),
        dicom_element(0x28, 9, b"AT", np.array(tag, "<u2").tobytes()),
        dicom_element(0x28, 0x30, b"DS", "0.5\\0.5"),
        dicom_element(*tag, b"DS", "\\".join(map(str, distances))),
    )


@pytest.mark.parametrize(
    ("kind", "tag", "distances", "heights"),
    [
        (DOSE, DOSE_OFFSETS, [0, 3, 6, 9], [10, 13, 16, 19]),
        (DOSE, DOSE_OFFSETS, [10, 13, 16, 19], [10, 13, 16, 19]),
        (DOSE, DOSE_OFFSETS, [0, -3, -6, -9], [10, 7, 4, 1]),
        (DOSE, DOSE_OFFSETS, [0, 6, 3, 9], [10, 16, 13, 19]),
        (CAPTURE, SLICE_LOCATIONS, [-20, -17, -14, -11], [10, 13, 16, 19]),
        (CAPTURE, SLICE_LOCATIONS, [9, 6, 3, 0], [10, 13, 16, 19]),
    ],
)
def test_frames_are_placed_by_a_list(
    kind: str, tag: tuple[int, int], distances: list[float], heights: list[float]
) -> None:
    write_listed_frames(kind, tag, distances)
    assert watershed("in.dcm", "out.nrrd").stderr == ""
    found = numbers("out.nrrd", "space origin")[2] + np.arange(4) * numbers("out.nrrd", "space directions")[-1]
    assert sorted(found) == sorted(heights)
    assert_reads_as("in.dcm", VOLUME[[heights.index(z) for z in found]])


@pytest.mark.parametrize(("kind", "tag"), [(DOSE, DOSE_OFFSETS), (CAPTURE, SLICE_LOCATIONS)])
def test_an_uneven_list_of_frames_is_refused(kind: str, tag: tuple[int, int]) -> None:
    write_listed_frames(kind, tag, [0, 1, 2, 7])
    assert "1 to 5 mm apart" in refusal("in.dcm", "out.mha")


def test_series_without_positions_is_refused() -> None:
    for z, values in enumerate(VOLUME):
        write_dicom_file(f"ct/{z}.dcm", values, CT)
    assert "have no positions" in refusal("ct", "out.mha")


@pytest.mark.parametrize(
    ("element", "cause"),
    [
        (dicom_element(0x48, 6, b"UL", (14).to_bytes(4, "little")), "tiles of a DICOM slide"),
        (dicom_element(0x20, 0x9161, b"UI", "1.2.5"), "concatenation"),
        (dicom_element(0x28, 9, b"AT", b"\x54\0\x10\0\x54\0\x20\0"), "nuclear medicine"),
    ],
)
def test_frames_that_are_no_whole_volume_are_refused(element: bytes, cause: str) -> None:
    write_dicom_file("in.dcm", VOLUME, ULTRASOUND, element)
    assert cause in refusal("in.dcm", "out.mha")


def test_reconstructed_nuclear_medicine_is_a_volume() -> None:
    write_dicom_file("in.dcm", VOLUME, ULTRASOUND, dicom_element(0x28, 9, b"AT", b"\x54\0\x80\0"))
    assert_reads_as("in.dcm", VOLUME)


def test_a_folder_of_volumes_asks_for_one() -> None:
    for name in "mr/a.dcm", "mr/b.dcm":
        write_dicom_frames(name, VOLUME, [0, 1, 2, 3])
    assert "name the one file" in refusal("mr", "out.mha")
