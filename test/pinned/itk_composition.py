# SPDX-License-Identifier: Apache-2.0
"""What a user of the ITK classes does for the options that those leave to other filters.

It is the manual's input rules in NumPy, so it also checks the engine's.
"""

from dataclasses import replace

import image_files
import numpy as np


def chosen_bands(case):
    """The values with a last axis for the bands, without alpha."""
    bands = case.image if case.has_bands else case.image[..., None]
    channels = np.array(case.options.get("channel", range(1, bands.shape[-1] + ("rgba" not in case.options))))
    return bands[..., channels - 1]


def grey(case):
    """The luminance of colour, or the mean of other bands."""
    bands = chosen_bands(case)
    if bands.shape[-1] == 1:
        return bands[..., 0]
    is_colour = bands.shape[-1] == 3 and (bands.dtype == np.uint8 or "rgb" in case.options)
    return image_files.luminance(bands) if is_colour else bands.mean(-1, dtype=float).astype(np.float32)


def _needs_every_band(options):
    return options.get("no_data_in", "all" if 0 <= options["no_data"] <= 255 else "any") == "all"


def _has_data(case):
    if "no_data" not in case.options:
        return np.ones(case.size, bool)
    matches = chosen_bands(case) == case.options["no_data"]
    return ~(matches.all(-1) if _needs_every_band(case.options) else matches.any(-1))


def _filled(values, present):
    """A missing pixel, row or slice takes the nearest one that has any value; of two, the earlier."""
    if not present.any():
        return np.zeros_like(values)
    held = np.flatnonzero(present.reshape(len(values), -1).any(1))
    nearest = np.abs(np.arange(len(values))[:, None] - held).argmin(1)
    parts = values[held] if values.ndim == 1 else np.stack([_filled(values[i], present[i]) for i in held])
    return parts[nearest]


def _for_watershed(case, options):
    """The class takes a relief of one band, and has no default that depends on the grid."""
    steps = [step for step, size in zip(case.spacing or (1, 1, 1), case.size, strict=False) if size > 1]
    image = grey(case)
    present = _has_data(case) & ~np.isnan(image) & (case.image[..., 3] > 0 if "rgba" in options else True)
    if "split_objects" in options:
        present &= (image != 0) & (options.get("mask", 1) != 0)
        image = present.astype(np.uint8)
        if not options.keys() & {"markers", "regions"}:
            options.setdefault("level", max(min(steps), max(steps) / 2))
    elif "relief" in options:
        present |= np.isnan(image)  # The class finds these itself.
    else:
        image = _filled(image, present)
        options.setdefault("sigma", min(steps))
    options.pop("rgb", None)
    options.pop("rgba", None)
    return image, present


def composed_for_itk(case):
    """The same job in the terms of itk_driver.cpp."""
    image, options, present = case.image, dict(case.options), _has_data(case)
    if case.filter == "watershed":
        image, present = _for_watershed(case, options)
    elif options.pop("channel", None):
        image = chosen_bands(case)
        image = image[..., 0] if image.shape[-1] == 1 else image
    if case.filter == "grow" and "no_data" in options and _needs_every_band(options):
        present = np.ones(case.size, bool)  # That is SetNoDataValue's rule.
    else:
        options.pop("no_data", None)
    if "split_objects" in options or not present.all():
        options["mask"] = (present & (options.get("mask", 1) != 0)).astype(np.uint8)
    if "mpp" in options:
        height, width = case.spacing or (1, 1)
        options["mpp"] = (options["mpp"], options["mpp"] * (height / width))
    return replace(case, image=image, options=options, has_bands=image.ndim > len(case.size))
