# SPDX-License-Identifier: Apache-2.0
"""The manual's Python runs, with the names that it takes for granted."""

import distributed
import h5py
import numpy as np
import pytest
import zarr
from blocks import blocks_to_run
from sample_files import CLOUD, DEPTH, SCENE, TILE, VOLUME, skip_what_the_build_lacks, with_local_paths

cudaseg = pytest.importorskip("cudaseg", reason="built without the Python package")


def write_ome_zarr(name, values, axes, scale):
    group = zarr.open_group(name, mode="w", zarr_format=2)
    group.create_array("0", data=values)
    axes = [{"name": a} | ({"type": "channel"} if a == "c" else {"type": "space", "unit": "micrometer"}) for a in axes]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": scale}]}
    group.attrs["multiscales"] = [{"version": "0.4", "axes": axes, "datasets": [level]}]


@pytest.fixture(scope="module")
def scheduler():
    loopback = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("block", blocks_to_run("python"), ids=str)
def test_a_block_runs(block, among_samples, scheduler):
    skip_what_the_build_lacks(block)
    with h5py.File("scan.h5", "w") as file:
        file["scan"] = VOLUME
    write_ome_zarr("shared/scan.ome.zarr", VOLUME, "zyx", [1, 1, 1])
    write_ome_zarr("shared/slide.ome.zarr", np.moveaxis(TILE, -1, 0), "cyx", [1, 0.25, 0.25])
    names = {"volume": VOLUME, "scene": np.moveaxis(SCENE, -1, 0), "tile": TILE, "depth": DEPTH, "scheduler": scheduler}
    names |= {"cloud": CLOUD, "video": np.stack([np.roll(DEPTH, 3 * frame, 1) for frame in range(6)])}
    if "import " not in block.text:  # One that imports anything must import all that it needs.
        names |= {"cudaseg": cudaseg, "h5py": h5py, "np": np}
    code = "\n" * (block.line - 1) + with_local_paths(block.text)
    try:
        exec(compile(code, block.page, "exec"), names)
    finally:
        for value in names.values():
            if isinstance(value, distributed.Client):
                value.close()
