# SPDX-License-Identifier: Apache-2.0
from pathlib import Path

import pytest

pytest.register_assert_rewrite("program")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Lets tests use bare file names, and see every file that a run leaves behind."""
    monkeypatch.chdir(tmp_path)
