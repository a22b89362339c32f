# SPDX-License-Identifier: Apache-2.0
"""A depth camera that turns in a room with a crate in it."""

import numpy as np

MATRIX = np.array([[150.0, 0, 81], [0, 140, 58], [0, 0, 1]])
CAMERA = {"intrinsics": MATRIX, "depth_scale": 1000}
_ROWS, _COLUMNS = np.indices((120, 160))
_RAYS = np.dstack([_COLUMNS, _ROWS, np.ones_like(_ROWS)]) @ np.linalg.inv(MATRIX).T


def room(angle):
    """The depth in millimetres with noise and a hole, and the number of the face that each pixel shows."""
    cos, sin = np.cos(0.3 + angle), np.sin(0.3 + angle)
    rays = _RAYS @ np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]).T + 1e-9
    walls = np.maximum(np.array([-2, -1.1, -1]) / rays, np.array([2.4, 0.7, 4]) / rays)
    sides = np.stack([np.array([0.6, 0.2, 2]) / rays, np.array([1.3, 0.7, 2.7]) / rays])
    entries = sides.min(0)
    hits = (entries.max(-1) < sides.max(0).min(-1)) & (entries.max(-1) > 0)
    depth = np.where(hits, entries.max(-1), walls.min(-1))
    axis = walls.argmin(-1)
    faces = np.where(hits, 7 + entries.argmax(-1), 1 + 2 * axis + (np.choose(axis, np.moveaxis(rays, -1, 0)) > 0))
    noisy = 1000 / (1 / depth + np.random.default_rng(round(1000 * abs(angle))).normal(0, 0.0005, depth.shape))
    noisy[50:56, 20:30] = 0
    return np.rint(noisy).astype(np.uint16), faces


def cloud_of(depth):
    """In metres, with zeros in the holes."""
    return _RAYS * depth[..., None] / 1000


def labels_by_face(labels, faces):
    """The commonest label of each face that is well in view."""
    large = np.flatnonzero(np.bincount(faces.ravel()) > 600)
    return {int(face): int(np.bincount(labels[faces == face]).argmax()) for face in large}
