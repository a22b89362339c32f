# SPDX-License-Identifier: Apache-2.0
"""Every front gives the stored labels on every back end. CMakeLists.txt runs this file once for each pair."""

import pytest
from pinned_cases import CASES, fingerprint, read_hashes
from pinned_fronts import FRONTS


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_labels_are_the_stored_ones(case, pytestconfig):
    result = FRONTS[pytestconfig.getoption("front")](case, pytestconfig.getoption("backend"))
    assert result.streamed == (case.budget is not None)
    assert result.labels[0].shape == case.size
    assert fingerprint(result.labels[0]) == read_hashes()[case.name]


def test_each_case_has_a_result_of_its_own():
    """An option that changed nothing, or an image with nothing in it, would pin nothing."""
    stored = read_hashes()
    assert list(stored) == [case.name for case in CASES]
    assert len({digest for _, digest in stored.values()}) == len(CASES)
    assert min(regions for regions, _ in stored.values()) >= 4
