# SPDX-License-Identifier: Apache-2.0
"""Random images and options give the same labels and tables through the command, Python and the ITK classes.

CUDASEG_TEST_SEED chooses other jobs, and CUDASEG_TEST_DRAWS how many there are for each filter.
"""

import os
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pinned_fronts import FRONTS, through_python
from random_cases import random_case
from reference_tables import reference_rows

SEED = int(os.environ.get("CUDASEG_TEST_SEED", "0"))


def pytest_generate_tests(metafunc):
    draws = os.environ.get("CUDASEG_TEST_DRAWS", 4 if metafunc.config.getoption("backend") == "cuda" else 25)
    metafunc.parametrize("number", range(int(draws)))


def with_least_budget(front, case, backend):
    """Raises the budget to what each refusal asks for."""
    while True:
        try:
            return front(case, backend)
        except (AssertionError, MemoryError, ValueError) as error:
            sizes = re.findall(r"(?:memory|memory of|budget of|at least|allow) (\d+) ?([KM])", str(error))
            budgets = [int(size) << {"K": 10, "M": 20}[unit] for size, unit in sizes]
            larger = [budget for budget in budgets if case.budget and budget > case.budget]
            if not larger:
                raise
            case = replace(case, budget=larger[0])


def assert_same_table(table, expected, front, case):
    if (front, case.filter) == ("itk", "nuclei") and "channel" in case.options:
        # The class is given only the chosen channels, so it cannot measure the others.
        table, expected = ({k: v for k, v in t.items() if not k.startswith("mean_")} for t in (table, expected))
    # The command writes the measures of nuclei with six digits, and their outlines to another file.
    assert list(table) == [name for name in expected if (front, name) != ("command", "outline")], front
    for name, column in table.items():
        if (front, name) == ("itk", "mean") and "relief" not in case.options:
            continue  # The class is given the gradient or the distance map, and has the mean of that.
        rounding = 1e-5 if (front, case.filter) == ("command", "nuclei") and expected[name].dtype == float else 0
        actual, wanted = (np.array(list(cells), float).ravel() for cells in (column, expected[name]))
        assert_allclose(actual, wanted, rtol=rounding, err_msg=f"{name} through {front}")


def assert_table_describes(table, labels, coarser, case):
    """Every label has a row, and some rows all over the table are worked out again."""
    if "frame" in table and labels.ndim == 3:  # A video has rows for each frame, of which the last is checked.
        labels = labels * (np.arange(len(labels)) == len(labels) - 1)[:, None, None]
        table = {name: column[table["frame"] == len(labels) - 1] for name, column in table.items()}
    assert_array_equal(table["label"], np.setdiff1d(labels, [0, case.options.get("unvisited", 0)]))
    rows = range(len(table["label"]) - 1, -1, -1 - len(table["label"]) // 12)
    for row, expected in zip(rows, reference_rows(case, labels, coarser, table["label"][list(rows)]), strict=True):
        assert {name: table[name][row] for name in expected} == pytest.approx(expected, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("name", ["watershed", "grow", "nuclei", "raytrace"])
def test_every_front_gives_the_same(name, number, pytestconfig, record_property):
    backend = pytestconfig.getoption("backend")
    case = random_case(name, SEED, number, on_gpu=backend == "cuda")
    print({key: value for key, value in vars(case).items() if key not in ("image", "options")})
    print(case.image.shape, case.image.dtype, {k: "..." if np.size(v) > 9 else v for k, v in case.options.items()})

    plain = replace(case, budget=None, container="SimpleITK" if case.origin else "array")
    expected = through_python(plain, "cpu")
    for table, labels, coarser in zip(expected.tables, expected.labels, [*expected.labels[1:], None], strict=False):
        assert_table_describes(table, labels, coarser, case)
    record_property("regions", int(expected.labels[0].max()))

    for front, run in FRONTS.items():
        result = with_least_budget(run, case, backend)
        record_property(f"{front}_streamed", result.streamed)
        assert_array_equal(result.labels, expected.labels, err_msg=front, strict=True)
        for table, wanted in zip(result.tables, expected.tables, strict=True):
            assert_same_table(table, wanted, front, case)
