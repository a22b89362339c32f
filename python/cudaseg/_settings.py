# SPDX-License-Identifier: Apache-2.0
"""The options that say how a filter runs, and change no label."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import inspect
import operator
import os
import re
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Literal

from . import _engine

Backend = Literal["auto", "cpu", "cuda"] | None
Folder = str | os.PathLike[str] | None
Memory = int | str | None
Progress = Any
_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep


def warn(reason: str) -> None:
    """Names the line that called the package, so that the caller's warning filters apply."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        level, frame = level + 1, frame.f_back
    warnings.warn(reason, RuntimeWarning, stacklevel=level)


def note(text: str) -> None:
    """Warns if a band was guessed to be alpha, since that leaves pixels out. Other notes tell of stated defaults."""
    if "no_alpha" in text:
        warn(text)


def thread_count(threads: int | None) -> int:
    """0 stands for all."""
    if threads is not None and not hasattr(threads, "__index__"):
        raise TypeError(f"threads must be a whole number, not {threads!r}")
    if threads is not None and not 1 <= operator.index(threads) <= 4096:
        raise ValueError(f"threads must be from 1 to 4096, not {threads}")
    return operator.index(threads or 0)


def budget(memory: Memory) -> int:
    """Every unit is a power of 1024, and 0 stands for the engine's default."""
    if memory is None:
        return 0
    parts = re.fullmatch(r"(\d+\.?\d*) ?([kmgt]?)(i?b)?", str(memory).lower())
    size = float(parts[1]) * 1024 ** " kmgt".index(parts[2] or " ") if parts else 0
    if not 1 <= size < 1e18:
        raise ValueError(f"memory must be a number of bytes or a size such as '512M', not {memory!r}")
    return int(size)


def path(name: Folder) -> str:
    return "" if name is None else os.fspath(name)


def configure(settings: _engine.Settings, threads: int | None, scratch: Folder, tasks_at_once: int) -> None:
    """Sets what segmenting and measuring have in common."""
    settings.note_to(note)
    settings.warn_to(warn)
    settings.threads = thread_count(threads)
    settings.scratch, settings.tasks_at_once = path(scratch), tasks_at_once


_running: set[object] = set()
_exiting = threading.Event()
os.register_at_fork(after_in_child=_running.clear)


@atexit.register
def _stop_daemons() -> None:
    """The interpreter would end such a thread when it next takes the GIL, which aborts one that is in the engine."""
    _exiting.set()
    while _running:
        time.sleep(0.005)


@contextlib.contextmanager
def reporting(progress: Progress, name: str) -> Iterator[Callable[[float], None]]:
    """Around a call of the engine. Gives a function for the fraction done, which it calls with 0 and in the end 1."""
    with contextlib.ExitStack() as stack:
        if progress is True:
            progress = stack.enter_context(importlib.import_module("tqdm.auto").tqdm(total=100, desc=name))

        def report(fraction: float) -> None:
            if _exiting.is_set() and threading.current_thread().daemon:
                raise SystemExit
            if hasattr(progress, "update"):
                progress.update(int(fraction * (progress.total or 100)) - progress.n)
            elif progress is not None and progress is not False:
                progress(fraction)

        _running.add(report)
        stack.callback(_running.discard, report)
        report(0.0)
        yield report
        report(1.0)
