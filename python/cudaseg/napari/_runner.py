# SPDX-License-Identifier: Apache-2.0
"""Runs a filter on a thread of its own, so that the viewer stays usable."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from qtpy.QtCore import QObject, QTimer, Signal

Work = Callable[[Callable[[float], None]], Any]
"""It is given a function to which it reports the fraction done, and it must not touch the viewer."""
_POLL_MILLISECONDS = 15


class Cancelled(Exception):
    """Stops a filter from inside its report of progress."""


class _Run(threading.Thread):
    """As a daemon, it does not keep a closed viewer's process alive."""

    def __init__(self, work: Work, deliver: Callable[[Any], None]) -> None:
        super().__init__(name="cudaseg", daemon=True)
        self._work, self.deliver = work, deliver
        self.is_cancelled = False
        self.fraction = 0.0
        self.result: Any = None
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            self.result = self._work(self._report)
        except Exception as error:
            self.error = error

    def _report(self, fraction: float) -> None:
        if self.is_cancelled:
            raise Cancelled
        self.fraction = fraction


class Runner(QObject):
    """Does one piece of work at a time. Of those that arrive meanwhile, only the latest is done.

    Its signals and deliveries come on the GUI's thread. The other thread knows nothing of Qt, so a panel may be closed
    at any time, which cancels its work.
    """

    progressed = Signal(float)
    failed = Signal(object)
    busy_changed = Signal(bool)

    def __init__(self, parent: Any) -> None:
        super().__init__(parent)
        runs: list[_Run] = []
        self._runs = runs  # The first is running, and a second may wait.
        self._timer = QTimer(self)
        self._timer.setInterval(_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self.destroyed.connect(lambda: _cancel(runs))

    @property
    def is_busy(self) -> bool:
        return bool(self._runs)

    def submit(self, work: Work, deliver: Callable[[Any], None]) -> None:
        """`deliver` gets what `work` returns, unless that fails or is cancelled."""
        self._runs[1:] = [_Run(work, deliver)]
        if len(self._runs) == 1:
            self._runs[0].start()
            self._timer.start()
            self.busy_changed.emit(True)

    def cancel(self) -> None:
        _cancel(self._runs)

    def _poll(self) -> None:
        run = self._runs[0]
        self.progressed.emit(run.fraction)
        if run.is_alive():
            return
        del self._runs[0]
        if self._runs:
            self._runs[0].start()
        else:
            self._timer.stop()
            self.busy_changed.emit(False)
        if run.is_cancelled or run.error is not None:
            self.failed.emit(Cancelled() if run.is_cancelled else run.error)
        else:
            run.deliver(run.result)


def _cancel(runs: list[_Run]) -> None:
    del runs[1:]
    for run in runs:
        run.is_cancelled = True
