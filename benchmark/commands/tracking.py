# SPDX-License-Identifier: Apache-2.0
"""`cudaseg.Tracker` on a depth video, judged by the camera's poses, which the tracker does not get."""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from measure import DATA, header, row
from numpy.typing import NDArray
from PIL import Image

from cudaseg import Tracker, raytrace

LARGE = 2000
Array = NDArray[Any]


class Video:
    def __init__(self) -> None:
        paths = sorted((DATA / "depth-sequence").glob("*_depth.png"))
        camera = json.loads(paths[0].with_name("intrinsics.json").read_bytes())
        self.depths = [np.array(Image.open(path)) for path in paths]
        self.poses = [np.loadtxt(path.with_name(path.name.replace("depth.png", "pose.txt"))) for path in paths]
        self.matrix = np.array([[camera["fx"], 0, camera["cx"]], [0, camera["fy"], camera["cy"]], [0, 0, 1]])
        self.scale = camera["depth_units_per_metre"]
        self.options = {"intrinsics": self.matrix, "depth_scale": self.scale}

    def warp(self, first: int, second: int) -> tuple[Array, Array]:
        """The pixels of one frame that are not hidden in another, and where they lie there, as flat indices."""
        depth, other = self.depths[first], self.depths[second]
        rows, columns = np.nonzero((depth > 0) & (depth < 65535))
        points = np.linalg.inv(self.matrix) @ [columns, rows, np.ones_like(rows)] * depth[rows, columns] / self.scale
        motion = np.linalg.inv(self.poses[second]) @ self.poses[first]
        x, y, z = self.matrix @ (motion[:3, :3] @ points + motion[:3, 3:])
        x, y = np.rint(x / z).astype(int), np.rint(y / z).astype(int)
        inside = (z > 0) & (x >= 0) & (x < depth.shape[1]) & (y >= 0) & (y < depth.shape[0])
        source, target = (rows * depth.shape[1] + columns)[inside], (y * depth.shape[1] + x)[inside]
        is_seen = np.abs(other.flat[target] / self.scale / z[inside] - 1) < 0.05
        return source[is_seen], target[is_seen]


def judge(before: Array, after: Array, source: Array, target: Array) -> list[tuple[bool, bool, bool]]:
    """Judges each large region that stays in view, by the pixels that both frames show.

    It says whether the label that the region mostly goes into is its own, whether the two regions with its label have
    an intersection over union above a half, and whether any region has that with it, whatever its label.
    """
    was, becomes = before.flat[source], after.flat[target]
    areas = np.bincount(becomes)
    verdicts = []
    for label in np.flatnonzero(np.bincount(before.ravel())[1:] > LARGE) + 1:
        if (shared := np.bincount(becomes[was == label], minlength=len(areas))).sum() > 0:
            same = np.flatnonzero(2 * shared > areas + shared.sum() - shared)
            verdicts.append((bool(shared.argmax() == label), label in same, len(same) > 0))
    return verdicts


def shares(video: Video, frames: Sequence[int], segment: Callable[[Array], Array]) -> list[object]:
    labels = {frame: segment(video.depths[frame]) for frame in frames}
    verdicts = [each for a, b in pairwise(frames) for each in judge(labels[a], labels[b], *video.warp(a, b))]
    return [len(verdicts), *(f"{share:.1%}" for share in np.mean(verdicts, 0))]


def milliseconds(video: Video, segmenters: Sequence[Callable[[Array], Array]]) -> Array:
    """The mean of each frame's best time. The segmenters take turns, so that both meet the same load."""
    times = np.zeros((7, len(video.depths), len(segmenters)))
    for repeat, frame, which in np.ndindex(times.shape):
        start = time.perf_counter()
        segmenters[which](video.depths[frame if repeat % 2 == 0 else -1 - frame])
        times[repeat, frame if repeat % 2 == 0 else -1 - frame, which] = time.perf_counter() - start
    return np.asarray(1000 * times.min(0).mean(0))


def depth_video() -> None:
    """Leaving frames out makes the camera move faster."""
    video = Video()
    header("Frames", "Regions", "Keep their label", "Keep it and their outline", "Keep their outline")
    every = range(len(video.depths))
    row("All, without tracking", *shares(video, every, partial(raytrace, **video.options)))
    row("All", *shares(video, every, Tracker(**video.options)))
    row("All, backwards", *shares(video, every[::-1], Tracker(**video.options)))
    for step in (3, 9):
        row(f"One in {step}", *shares(video, every[::step], Tracker(**video.options)))

    header("Threads", "`raytrace`, ms", "`Tracker`, ms", "More")
    for threads in (1, 2):
        options: dict[str, Any] = video.options | {"threads": threads, "backend": "cpu"}
        plain, tracked = milliseconds(video, [partial(raytrace, **options), Tracker(**options)])
        row(threads, plain, tracked, f"{tracked / plain - 1:.1%}")
