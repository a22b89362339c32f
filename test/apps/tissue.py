# SPDX-License-Identifier: Apache-2.0
"""Made-up pictures of nuclei, and slides of them."""

import numpy as np
import tifffile

PINK, PURPLE, GLASS = (232, 175, 208), (80, 50, 135), (244, 244, 244)


def draw(height, width, centres, radius=12, ground=PINK, colour=PURPLE, noise=4):
    """The picture and its labels. Centres are (x, y) from the corner."""
    rng = np.random.default_rng(1)
    labels = np.zeros((height, width), "uint16")
    for label, (cx, cy) in enumerate(centres, 1):
        window = np.s_[max(int(cy) - radius, 0) : int(cy) + radius + 1, max(int(cx) - radius, 0) : int(cx) + radius + 1]
        y, x = np.ogrid[:height, :width]
        offset = (x[:, window[1]] + 0.5 - cx + 1j * (y[window[0]] + 0.5 - cy)) * np.exp(1j * rng.uniform(0, 3))
        labels[window][np.hypot(offset.real, offset.imag / 0.75) < radius] = label
    picture = np.array([ground, colour], "int16")[(labels > 0).astype("uint8")]
    picture += rng.integers(-noise, noise + 1, picture.shape, "int16")
    return picture.clip(0, 255).astype("uint8"), labels


def grid(height, width, step=40, start=20):
    return [(x, y) for y in range(start, height, step) for x in range(start, width, step)]


def multiplex(height, width):
    """Three channels of fluorescence, of which the second shows the nuclei, and the labels of those."""
    glow, labels = draw(height, width, grid(height, width), ground=12, colour=150)
    y, x = np.mgrid[:height, :width]
    return np.array([7 * x + y, 200 * glow.astype(int), 3 * y + 900 * (labels % 2)], "uint16"), labels


def annotation(geometry, **properties):
    """A shape as QuPath exports it."""
    return {
        "type": "Feature",
        "geometry": geometry.__geo_interface__,
        "properties": {"objectType": "annotation", **properties},
    }


def agree(truth, labels, least=0.75):
    """Whether each object of one is an object of the other, to that intersection over union."""
    either = (truth > 0) | (labels > 0)
    table = np.zeros((int(truth.max()) + 1, int(labels.max()) + 1))
    np.add.at(table, (truth[either], labels[either]), 1)
    shared = table[1:, 1:]
    union = table.sum(1)[1:, None] + table.sum(0)[1:] - shared
    return len(shared) == shared.shape[1] == np.count_nonzero(shared > least * union)


def write_svs(path, picture, mpp=0.25, overview=0, missing=()):
    """`overview` is the reduction of a second level. `missing` are the (row, column) of tiles that were not scanned."""
    description = "Aperio Image Library" + (f"|MPP = {mpp}" if mpp else "")
    options = {"tile": (256, 256), "photometric": "rgb", "compression": "zlib", "metadata": None}
    tiles = (
        None if (y // 256, x // 256) in missing else picture[y : y + 256, x : x + 256]
        for y in range(0, picture.shape[0], 256)
        for x in range(0, picture.shape[1], 256)
    )
    with tifffile.TiffWriter(path) as file:
        file.write(tiles, shape=picture.shape, dtype="uint8", description=description, **options)
        if overview:
            options["tile"] = (16, 256)  # A level that is lower than its tiles is passed over.
            file.write(picture[overview // 2 :: overview, overview // 2 :: overview], description="Aperio", **options)
