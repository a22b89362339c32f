# SPDX-License-Identifier: Apache-2.0
"""These tests need the real hosts. tools/release/hosts.sh installs those and runs them."""

import pytest

pytest.register_assert_rewrite("program")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
