# SPDX-License-Identifier: Apache-2.0
"""cudaseg.filters beside the fastest other libraries, on one thread.

It needs: pip install opencv-python-headless edt connected-components-3d fastmorph bioimage-cpp
"""

import ctypes
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import SimpleITK as sitk
from measure import DATA, header, row

TURNS = 10
QUICK_SECONDS = 0.02
SECONDS_FOR_EACH = 0.3
"""A contender stops early once it has used this much time. One that is far behind the leader runs only twice."""


def pictures() -> Iterator[tuple[str, Any]]:
    """Bytes in which the objects are bright."""
    tiles = [sitk.GetArrayFromImage(sitk.ReadImage(path)) for path in sorted((DATA / "nuclei").glob("*1.png"))[:4]]
    green = [255 - tile[:1000, :1000, 1] for tile in tiles]
    yield "2D", np.block([green[:2], green[2:]])
    yield "3D", sitk.GetArrayFromImage(sitk.ReadImage(DATA / "volumes" / "ch2.nii.gz")).astype(np.uint8)


def keep_freed_memory() -> None:
    """Otherwise glibc returns large arrays to the system, and those who make several would mostly time page faults."""
    trim_threshold, most_mappings = -1, -4
    for setting, value in ((trim_threshold, 2**31 - 1), (most_mappings, 0)):
        ctypes.CDLL(None).mallopt(setting, value)


def seconds_of(call: Callable[[], Any]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def race(contenders: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """The least processor time of each. They take turns, and so meet the same noise. In its turn a quick one runs three
    times, so that it does not depend on what the one before left in the cache."""
    times = {name: [seconds_of(call)] for name, call in contenders.items()}
    for turn in range(TURNS):
        for name, call in contenders.items():
            is_far_behind = min(times[name]) > max(4 * min(map(min, times.values())), QUICK_SECONDS)
            if turn == 0 or (not is_far_behind and (sum(times[name]) < SECONDS_FOR_EACH or turn < 2)):
                times[name] += [seconds_of(call) for _ in range(3 if min(times[name]) < QUICK_SECONDS else 1)]
    return {name: min(runs) for name, runs in times.items()}


def agreement(ours: Any, theirs: Any) -> float:
    """The share of the pixels that agree, which shows that both did the same job. Labels may be in another order."""
    if ours.dtype.kind == "f":
        return float(np.mean(np.abs(ours - theirs) <= 2e-3 * np.abs(ours).max()))
    if ours.dtype == bool:
        return float(np.mean(ours == (theirs != 0)))
    if ours.dtype == np.uint32:
        renamed = np.zeros(ours.max() + 1, theirs.dtype)
        renamed[ours] = theirs
        ours = renamed[ours]
    return float(np.mean(ours == theirs))


def beside_peers() -> None:
    """CUDASEG_BENCH_ONLY may name parts of the jobs' titles, such as "2D median|label"."""
    from everyday_jobs import jobs  # Only this section needs the other libraries.

    keep_freed_memory()
    header("Job", "Ours, ms", "Fastest other", "Its ms", "Its time / ours", "Pixels that agree")
    for dimension, image in pictures():
        for title, ours, peers in jobs(image):
            if any(part in f"{dimension} {title}" for part in os.environ.get("CUDASEG_BENCH_ONLY", "").split("|")):
                seconds = race({"ours": ours, **peers})
                peer = min(peers, key=seconds.__getitem__)
                same = f"{agreement(ours(), peers[peer]()):.1%}"
                row(
                    f"{dimension} {title}",
                    seconds["ours"] * 1e3,
                    peer,
                    seconds[peer] * 1e3,
                    seconds[peer] / seconds["ours"],
                    same,
                )
