# SPDX-License-Identifier: Apache-2.0
"""The examples run, and find something."""

import runpy
from pathlib import Path

import pytest
from PIL import Image
from samples import HAS_RAYS

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("watershed", 22, 26), ("grow", 30, 400), ("nuclei", 100, 600), *[("raytrace", 8, 100)] * HAS_RAYS],
)
def test_an_example_draws_its_labels(name, least, most, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    found = runpy.run_path(str(EXAMPLES / f"run_{name}.py"))
    assert least <= found["labels"].max() <= most
    assert Image.open(f"{name}.jpg").size == found["labels"].shape[::-1]
