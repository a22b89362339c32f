# SPDX-License-Identifier: Apache-2.0
"""The columns of each filter's table, worked out from its labels in NumPy."""

import numpy as np
from itk_composition import chosen_bands, grey


def _perimeter(region):
    """Its edges, or in a volume its faces. An axis of length 1 has none."""
    region = region.squeeze()
    padded = np.pad(np.atleast_2d(region), 1)
    return sum(np.count_nonzero(np.diff(padded, axis=axis)) for axis in range(padded.ndim))


def _row(case, region, values, coarser):
    indices = np.zeros((3, np.count_nonzero(region)), int)
    indices[: region.ndim] = np.nonzero(region)[::-1]
    count, spacing = indices.shape[1], np.array(case.spacing or [1] * region.ndim)[::-1]
    if case.filter == "nuclei":
        if "mpp" not in case.options and (spacing == 1).all():
            return {"pixels": count, "area_px2": count}
        return {
            "pixels": count,
            "area_um2": count * np.prod(spacing * case.options.get("mpp", spacing[0] * 1000) / spacing[0]),
        }

    row = dict(
        zip(["min_i", "min_j", "min_k", "max_i", "max_j", "max_k"], [*indices.min(1), *indices.max(1)], strict=True)
    )
    inside = values[region].astype(float)
    if case.filter == "watershed":
        centroid = np.zeros(3)
        centroid[: region.ndim] = indices.mean(1)[: region.ndim] * spacing
        if case.origin:
            centroid[: region.ndim] = case.origin + case.direction @ centroid[: region.ndim]
        row |= dict(zip(["centroid_x", "centroid_y", "centroid_z"], centroid, strict=True))
        return row | {"voxels": count, "volume": count * spacing.prod(), "mean": inside.mean()}

    row |= {"pixels": count, "area": count * spacing.prod()}
    if case.options.get("kind") == "points":
        centroid = inside.mean(0) / case.options["depth_scale"]
        return row | dict(zip(["centroid_x_m", "centroid_y_m", "centroid_z_m"], centroid, strict=True))
    if "track" in case.options:
        row["area"] = count * spacing[:2].prod()
    if "intrinsics" in case.options:
        row["mean_depth_m"] = (
            case.options.get("depth", case.image)[region].mean(dtype=float) / case.options["depth_scale"]
        )
    if ("intrinsics" not in case.options or "depth" in case.options) and case.options.get("kind") != "edges":
        row |= {f"mean_{band + 1}": mean for band, mean in enumerate(inside.mean(0))}
    if case.filter == "grow":
        box = tuple(slice(index.min(), index.max() + 1) for index in np.nonzero(region))
        filled = np.zeros_like(region)
        filled[box] = True
        row |= {f"std_{band + 1}": deviation for band, deviation in enumerate(inside.std(0))}
        row["perimeter"] = _perimeter(region)
        row["compactness"] = row["perimeter"] / count ** (2 / 3 if region.squeeze().ndim == 3 else 1 / 2)
        row["smoothness"] = row["perimeter"] / _perimeter(filled)
        if coarser is not None:
            (row["parent"],) = np.unique(coarser[region])
    return row


def reference_rows(case, labels, coarser, wanted):
    """The rows of the labels in `wanted`, but for the ellipses of nuclei and the planes of depth."""
    values = grey(case) if case.filter == "watershed" else chosen_bands(case)
    return [_row(case, labels == label, values, coarser) for label in wanted]
