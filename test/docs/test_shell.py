# SPDX-License-Identifier: Apache-2.0
"""The manual's shell commands succeed."""

import os
import re

import pytest
from blocks import ROOT, block_named, blocks_to_run
from program import BIN, has_tiff, run
from projects import HAS_RAYS, succeed
from sample_files import skip_what_the_build_lacks, with_local_paths


@pytest.mark.parametrize("block", blocks_to_run("sh"), ids=str)
def test_a_block_succeeds(block, among_samples):
    skip_what_the_build_lacks(block)
    lines = with_local_paths(block.text).splitlines()
    # These run the tests, so it is CI that runs them.
    own = [line for line in lines if line.startswith("tools/dev")]
    assert {re.sub(r"\s*#.*", "", line) for line in own} <= set((ROOT / ".ci/run").read_text().splitlines())
    script = "\n".join(line for line in lines if line not in own)
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    succeed("bash", "-euxo", "pipefail", "-O", "inherit_errexit", "-c", script, env=os.environ | path, timeout=300)


def test_info_prints_what_the_manual_shows(among_samples):
    block = block_named("file-info")
    skip_what_the_build_lacks(block)
    command, shown = block.text.split("\n", 1)
    assert run(*command.split()[2:]).stdout == shown


@pytest.mark.parametrize(
    "command", ["watershed", "grow", "tune", "nuclei", "measure", "score", "info"] + ["raytrace"] * HAS_RAYS
)
def test_the_examples_in_help_succeed(command, among_samples):
    examples = re.findall(r"^    cudaseg (.*)", run(command, "--help").stdout.partition("EXAMPLES:")[2], re.MULTILINE)
    assert examples
    for example in examples:
        if has_tiff() or not re.search(r"\.(tif|gpkg)", example):
            succeed(BIN / "cudaseg", *example.split())
