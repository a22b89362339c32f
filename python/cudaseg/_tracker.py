# SPDX-License-Identifier: Apache-2.0
"""Ray tracing for a video that arrives frame by frame."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from . import _engine
from ._filters import ray_tracing
from ._job import Job, segment
from ._keywords import documented, sort_keywords

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._filters import RaytraceKeywords

_FOR_A_FRAME = ("depth", "edges", "out")
_NOT_OFFERED = ("track", "sparse", "unvisited")


class _OneFrame:
    """Refuses a stack, which the engine would take for a whole video of its own."""

    measures = False

    def check(self, job: Job[Any]) -> None:
        if job.picture.is_volume:
            raise ValueError(
                f"a frame must be 2D beside any bands, but this has the shape {job.picture.array.shape}; give the "
                "frames one by one, or a whole video to raytrace(video, track=True)"
            )

    def collect(self, job: Job[Any], segmenter: Any, /) -> list[Any]:
        return []


class Tracker:
    """Segments the frames of a video as `cudaseg.raytrace` does, and keeps each region's label from frame to frame.

    When a region splits, the larger part keeps its label. After a cut, or a change of the frames' size, every region
    gets a new one. New labels count upwards, and start again from 1 only when their type has run out.

    Examples
    --------
    >>> tracker = Tracker(intrinsics=camera_matrix, depth_scale=1000)
    >>> for depth in video:
    ...     labels, planes = tracker(depth, table=True)
    """

    @documented(getattr(_engine, "RayTracing", None), _FOR_A_FRAME + _NOT_OFFERED)
    def __init__(self, **keywords: Unpack[RaytraceKeywords]) -> None:
        """Takes the keywords of `cudaseg.raytrace`, but for the images of a frame, and those of a sparse net.

        Parameters
        ----------

        """
        if misplaced := [name for name in _FOR_A_FRAME if name in keywords]:
            raise TypeError(f"{misplaced[0]} belongs to one frame, so give it when you call the tracker")
        self._keywords: dict[str, Any] = {**keywords, "track": True}
        self._lock = threading.Lock()
        self._segmenter = ray_tracing()
        options, _, _ = sort_keywords(ray_tracing, keywords, _NOT_OFFERED)
        self._segmenter.set_options(options | {"track": True}, [])  # It refuses a bad value now.

    def __call__(
        self,
        frame: Any,
        *,
        depth: Any = None,
        edges: Any = None,
        mask: Any = None,
        table: bool | None = None,
        out: Any = None,
    ) -> Any:
        """Segments the next frame. A frame that is refused does not count.

        Parameters
        ----------
        frame
            A 2D image, which may have bands.
        depth, edges, out
            This frame's further images, and an array for its labels, as in `cudaseg.raytrace`.
        mask, table
            They replace the tracker's own for this frame.

        Returns
        -------
        The labels. With ``table=True``, the labels and their table, which also has the `frame`, from 0, and the `age`
        of each label in frames.
        """
        given = {"depth": depth, "edges": edges, "mask": mask, "table": table, "out": out}
        keywords = self._keywords | {name: value for name, value in given.items() if value is not None}
        with self._lock:
            self._segmenter.reset_options()
            return segment(lambda: self._segmenter, "raytrace", frame, keywords, extras=_OneFrame())

    def reset(self) -> None:
        """Starts a new video, whose labels count from 1 again."""
        with self._lock:
            self._segmenter.reset_tracking()
