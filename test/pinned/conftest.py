# SPDX-License-Identifier: Apache-2.0
import pytest


def pytest_addoption(parser):
    parser.addoption("--front", choices=["command", "python", "itk"], default="command")
    parser.addoption("--backend", choices=["cpu", "cuda"], default="cpu", help="cuda runs on the emulator")
    parser.addoption("--engine", help="the command that starts pinned_engine, after an emulator if it needs one")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
