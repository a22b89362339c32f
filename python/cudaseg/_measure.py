# SPDX-License-Identifier: Apache-2.0
"""Tables of the objects in an image of labels, and of the contacts between them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from . import _engine, _settings
from ._measuring import MeasureKeywords, Measuring, listed_images
from ._picture import Picture
from ._vectors import Layer, is_vector

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _run(measuring: Measuring, progress: _settings.Progress, name: str) -> dict[str, NDArray[Any]]:
    measurer = measuring.measurer()
    with _settings.reporting(progress, name) as report:
        measurer.settings.report_to(report)
        measurer.run()
        return measurer.table()


def measure(
    labels: Any,
    image: Any = None,
    *,
    id_field: str | None = None,
    progress: _settings.Progress = None,
    **keywords: Unpack[MeasureKeywords],
) -> dict[str, NDArray[Any]]:
    """Measures the size, position and shape of each label, and the values of images within it.

    Arrays on a device are measured there, and arrays on disk are read in slabs that fit `memory`. See
    ``help(cudaseg)`` for `spacing`, `backend`, `threads`, `memory`, `scratch` and `progress`.

    Parameters
    ----------
    labels
        A 2D or 3D image of whole numbers of any type, in which 0 is background. They need not be consecutive.
        Polygons are drawn on the first image, as ``help(cudaseg)`` describes for zones and `id_field`. If their ids
        cannot be labels, they are in the column "id".
    image
        An image on the same grid, with any number of channels, or a list of such images. Their channels are numbered
        from 1 through all of them. NaN, no-data, masked and transparent pixels are left out of the statistics.
    channel_axis
        The axis of an image that holds its channels. By default it is the one that the labels lack.
    channel
        The channels to measure, by number from 1 or by name. Default: all.
    normalised_difference
        Two measured channels (a, b), from 1, or a list of such pairs. Each adds "normalised_difference_a_b", which is
        (a - b) / (a + b) of their means. With near infrared and red, that is the NDVI.
    no_data, no_data_in, no_alpha, rgba
        Which pixels of the images are missing, as for the filters.

    Returns
    -------
    A dictionary of columns that ``pandas.DataFrame`` takes, with a row for each label in rising order:

    - "label", "pixels", and "volume" or in 2D "area";
    - the box from "min_i" to "max_k", where i is an array's last axis, and "centroid_x" to "centroid_z";
    - "surface" or in 2D "perimeter", "sphericity" and "equivalent_diameter";
    - the lengths "major_axis", "middle_axis" (in 3D) and "minor_axis", and their directions, such as "major_x";
    - "border_pixels" and "border_contact";
    - for channel 1 "mean_1", "std_1", "min_1", "max_1", "sum_1" and "pixels_1", and so on.

    Examples
    --------
    >>> table = measure(cells, [dapi, marker], spacing=(2, 0.5, 0.5))
    >>> whole_cells = table["label"][table["border_pixels"] == 0]
    """
    if not is_vector(labels):
        if id_field is not None:
            raise ValueError("id_field names an attribute, but the labels are no polygons")
        return _run(Measuring.open(labels, image, keywords, finds_contacts=False), progress, "measure")
    if not listed_images(image):
        raise ValueError("polygons need an image for their grid")
    grid = Picture(listed_images(image)[0], "the image", keywords.get("channel_axis", "auto"))
    drawn = Layer(labels, grid, "the labels", id_field).source()
    pixels = grid.arrange(_engine.read_drawn(drawn, 0, grid.layers).reshape(grid.size), grid.label_axes)
    table = measure(pixels, image, progress=progress, **keywords)
    return table | _engine.ids_of(drawn, table["label"].tolist())


def contacts(
    labels: Any, relief: Any = None, *, progress: _settings.Progress = None, **keywords: Unpack[MeasureKeywords]
) -> dict[str, NDArray[Any]]:
    """Lists the pairs of labels that share a face of a voxel, or in 2D an edge of a pixel.

    The arrays and the keywords are as for `measure`.

    Parameters
    ----------
    labels
        A 2D or 3D image of whole numbers of any type, in which 0 is background and has no contacts.
    relief
        Heights on the same grid. The pass of a shared face is the higher of the two heights beside it.

    Returns
    -------
    A dictionary of columns, with a row for each pair in rising order: "label_a" and the higher "label_b"; the number of
    shared "faces" and their physical "area"; "flat_area", which is right for a flat contact at any angle; and with a
    relief "pass_1", the pair's lowest pass, and so on for further channels.

    Examples
    --------
    >>> throats = contacts(pores, -distance)
    >>> radii = -throats["pass_1"]
    """
    return _run(Measuring.open(labels, relief, keywords, finds_contacts=True), progress, "contacts")
