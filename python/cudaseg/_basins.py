# SPDX-License-Identifier: Apache-2.0
"""The watershed for an interactive tool."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from . import _engine
from ._job import segment
from ._keywords import documented, sort_keywords
from ._settings import Progress

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._filters import WatershedKeywords

LABEL_KEYWORDS = ("level", "min_size", "regions", "rank", "markers", "lines", "table", "out", "progress")


class Basins:
    """Keeps the basins of an image, so that it can be labelled again and again in little time.

    The first call of `labels` does the whole work of `cudaseg.watershed`. Later calls give what that function would.
    The image and the mask must not change while the object is in use.

    Examples
    --------
    >>> basins = Basins(volume, sigma=2)
    >>> coarse = basins.labels(regions=40)
    >>> organs = basins.labels(markers=scribbles)
    """

    @documented(_engine.Watershed, LABEL_KEYWORDS)
    def __init__(self, image: Any, **keywords: Unpack[WatershedKeywords]) -> None:
        """Takes the keywords of `cudaseg.watershed`, but for those of `labels`.

        Parameters
        ----------

        """
        if misplaced := [name for name in LABEL_KEYWORDS if name in keywords]:
            raise TypeError(f"{misplaced[0]} is a keyword of Basins.labels, and not of Basins")
        self._image, self._keywords = image, dict(keywords)
        self._lock = threading.Lock()
        self._segmenter = _engine.Watershed()
        self._segmenter.keeps_basins = True
        sort_keywords(_engine.Watershed, keywords)  # It refuses an unknown one now.

    def labels(
        self,
        *,
        level: float | None = None,
        min_size: int | None = None,
        regions: int | None = None,
        rank: str | None = None,
        markers: Any = None,
        lines: bool = False,
        table: bool = False,
        out: Any = None,
        progress: Progress = None,
    ) -> Any:
        """Labels the image from its basins. No call depends on the keywords of an earlier one.

        Parameters
        ----------
        level, min_size, regions, rank
            How far the basins are merged, as in `cudaseg.watershed`.
        markers, lines
            The markers to flood from, and whether regions are parted by lines, as in `cudaseg.watershed`.
        table, out, progress
            See ``help(cudaseg)``. Giving the last labels as `out` saves allocating new ones.

        Returns
        -------
        The labels. With ``table=True``, the labels and their table.
        """
        values = (level, min_size, regions, rank, markers, lines, table, out, progress)
        keywords = self._keywords | dict(zip(LABEL_KEYWORDS, values, strict=True))
        with self._lock:
            self._segmenter.reset_options()
            return segment(lambda: self._segmenter, "watershed", self._image, keywords)
