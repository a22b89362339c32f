# SPDX-License-Identifier: Apache-2.0
"""`cudaseg.measure` beside scikit-image and ITK, and the cost of the watershed's table."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import SimpleITK as sitk
from measure import DATA, header, row
from skimage.measure import regionprops_table

PROPERTIES = ["label", "area", "bbox", "centroid", "axis_major_length"]
PROPERTIES += ["intensity_mean", "intensity_std", "intensity_min", "intensity_max"]


def read(*parts: str) -> Any:
    return sitk.GetArrayFromImage(sitk.ReadImage(DATA.joinpath(*parts)))


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def fastest_in_turns(rounds: int, *calls: Callable[[], object]) -> list[float]:
    return list(map(float, np.min([[seconds(call) for call in calls] for _ in range(rounds)], 0)))


def with_itk(labels: sitk.Image, image: sitk.Image) -> None:
    sitk.LabelShapeStatisticsImageFilter().Execute(labels)
    statistics = sitk.LabelStatisticsImageFilter()
    statistics.UseHistogramsOff()
    for band in range(bands := image.GetNumberOfComponentsPerPixel()):
        statistics.Execute(sitk.VectorIndexSelectionCast(image, band) if bands > 1 else image, labels)


def cases() -> Iterator[tuple[str, Any, Any]]:
    import cudaseg

    head, tile = read("volumes", "ch2.nii.gz"), min((DATA / "nuclei").glob("*1.png"))
    yield "`nuclei3d`", read("volumes", "nuclei3d_labels.mha"), read("volumes", "nuclei3d.mha")
    yield "`ovule`", read("volumes", "ovule_labels.mha"), read("volumes", "ovule.mha")
    yield "`ch2`, `level=6`", cudaseg.watershed(head, level=6), head
    yield "The same as float32", cudaseg.watershed(head, level=6), head.astype("float32")
    yield "An H&E tile, RGB", read("nuclei", f"{tile.stem}_labels.png"), read("nuclei", tile.name)


def beside_peers() -> None:
    """The fastest of three turns each. scikit-image is asked for fewer columns: it has no surface in 3D."""
    import cudaseg

    header(
        "Labels and image",
        "Labels",
        "Ours, ms",
        "One thread, ms",
        "`regionprops_table` / ours",
        "ITK / ours",
        "`contacts`, ms",
    )
    for name, labels, image in cases():
        table, peer = cudaseg.measure(labels, image), regionprops_table(labels, image, PROPERTIES)
        band = "-0" if image.ndim > labels.ndim else ""
        for own, theirs in {
            "pixels": "area",
            "major_axis": "axis_major_length",
            "std_1": f"intensity_std{band}",
        }.items():
            np.testing.assert_allclose(
                table[own], peer[theirs], rtol=1e-4 if image.dtype == "float32" else 1e-9, atol=1e-6
            )
        ours, alone, skimage, itk, contacts = fastest_in_turns(
            3,
            partial(cudaseg.measure, labels, image, backend="cpu"),
            partial(cudaseg.measure, labels, image, backend="cpu", threads=1),
            partial(regionprops_table, labels, image, PROPERTIES),
            partial(with_itk, sitk.GetImageFromArray(labels), sitk.GetImageFromArray(image, isVector=bool(band))),
            partial(cudaseg.contacts, labels, image, backend="cpu"),
        )
        row(name, len(table["label"]), 1000 * ours, 1000 * alone, skimage / ours, itk / ours, 1000 * contacts)


def surfaces() -> None:
    """The error of the surface, for bodies with a radius of 10 in voxels of two shapes. A rod has round ends."""
    import cudaseg

    header("Body", "Voxel (z, y, x)", "Our error", "ITK's error")
    for spacing in ((0.5, 0.5, 0.5), (2.0, 0.5, 0.5)):
        for name, axis, length in (("Ball", 0, 0), ("Rod along z", 0, 60), ("Rod along x", 2, 60)):
            position = list(np.ix_(*(np.arange(-44.9, 45, step) for step in spacing)))
            position[axis] = np.maximum(abs(position[axis]) - length / 2, 0)
            body = sitk.GetImageFromArray(np.less(sum(p**2 for p in position), 10**2).astype("uint8"))
            body.SetSpacing(spacing[::-1])
            peer = sitk.LabelShapeStatisticsImageFilter()
            peer.Execute(body)
            true = 2 * np.pi * 10 * length + 4 * np.pi * 10**2
            row(
                name,
                spacing,
                *(f"{found / true - 1:+.1%}" for found in (cudaseg.measure(body)["surface"][0], peer.GetPerimeter(1))),
            )


def watershed_table() -> None:
    """The fastest of nine turns each."""
    import cudaseg

    head, noise = read("volumes", "ch2.nii.gz"), np.random.default_rng(0).random((128, 128, 128), "float32")
    jobs: list[tuple[str, Any, dict[str, Any]]] = [
        ("`ch2`", head, {}),
        ("`ch2` as float32", head.astype("float32"), {}),
        ("`ch2`, `level=2`", head, {"level": 2}),
        ("`ch2` as the relief", head, {"relief": True}),
        ("128³ of float32 noise as the relief", noise, {"relief": True}),
        ("The same noise as 2048 by 1024", noise.reshape(1024, 2048), {"relief": True}),
    ]
    header("Image", "Basins", "Labels alone, ms", "With the table, ms")
    for name, image, options in jobs:
        call = partial(cudaseg.watershed, image, backend="cpu", **options)
        plain, with_table = fastest_in_turns(9, call, partial(call, table=True))
        row(name, int(call().max()), 1000 * plain, 1000 * with_table)
