# SPDX-License-Identifier: Apache-2.0
import importlib.util
import sys
from pathlib import Path

import pytest

# The helpers that run the command and read its files.
sys.path.append(str(Path(__file__).parents[1] / "apps"))


@pytest.fixture(scope="session")
def itk():
    """Skips only if the wrapping is absent. One that is there and does not load is a failure."""
    package = importlib.util.find_spec("itk")
    folders = package.submodule_search_locations if package else []
    if not any(Path(folder, "Configuration", "CudaSegmentationConfig.py").exists() for folder in folders):
        pytest.skip("Python finds no ITK with this module's wrapping; see docs/interfaces/itk-python.md")
    return importlib.import_module("itk")


@pytest.fixture
def ray_tracing(itk):
    if not hasattr(itk, "CudaRayTracedSegmentationImageFilter"):
        pytest.skip("built without CUDASEG_RAY_TRACING")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
