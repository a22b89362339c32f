# SPDX-License-Identifier: Apache-2.0
"""A cluster gives the labels of one process."""

import os
import signal
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
import zarr
from distributed import Client
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from samples import TISSUE, hills, seeds

import cudaseg
import cudaseg.dask

VOLUME = hills(61, 40, 45)
UNEVEN = ((7, 30, 1, 23), (11, 29), (40, 5))


def ome_zarr(name, array, axes, scale, version=3):
    group = zarr.open_group(name, mode="w", zarr_format=version)
    group.create_array("s0", shape=array.shape, dtype=array.dtype, chunks=[min(n, 500) for n in array.shape])[:] = array
    steps = [{"type": "scale", "scale": scale}, {"type": "translation", "translation": [1] * len(axes)}]
    kinds = {"t": {"type": "time"}, "c": {"type": "channel"}}
    axes = [{"name": a} | kinds.get(a, {"type": "space", "unit": "micrometer"}) for a in axes]
    pyramids = {"multiscales": [{"axes": axes, "datasets": [{"path": "s0", "coordinateTransformations": steps}]}]}
    group.attrs.update({"ome": pyramids} if version == 3 else pyramids)
    return Path(name).resolve()


@settings(max_examples=120)
@given(st.data())
def test_any_slabs_give_the_same_labels(data):
    shape = data.draw(st.sampled_from([(17, 6, 7), (23, 19), (1, 12, 9), (14, 5, 1), (3, 3, 3)]))
    seed = data.draw(st.integers(0, 999))
    image = hills(*shape, dtype="uint8", seed=seed, top=data.draw(st.sampled_from([1.5, 3, 200])))
    merging = [{}, {"level": 1}, {"min_size": 9, "regions": 3}, {"markers": seeds(*shape, seed=seed)}]
    flags = {name: data.draw(st.booleans()) for name in ("relief", "lines", "slope", "fully_connected")}
    mask = data.draw(st.sampled_from([None, hills(*shape, seed=seed + 1) > 25]))
    options = data.draw(st.sampled_from(merging)) | flags | {"mask": mask, "channel_axis": None}
    with dask.config.set(scheduler="synchronous"):
        labels, table = cudaseg.dask.watershed(image, slab_depth=data.draw(st.integers(1, 9)), table=True, **options)
        expected, columns = cudaseg.watershed(image, table=True, **options)
        assert_array_equal(labels.compute(), expected, strict=True)
    np.testing.assert_equal(table, columns)


def test_a_plateau_that_winds_through_the_slabs_is_split_in_the_middle():
    relief = np.full((12, 9), 9, "uint8")
    relief[:, ::2] = relief[-1, 1::4] = relief[0, 3::4] = 5
    relief[0, 0] = relief[-1, -1] = 0
    labels = cudaseg.dask.watershed(relief, relief=True, slab_depth=2).compute()
    assert_array_equal(labels, cudaseg.watershed(relief, relief=True))
    assert np.bincount(labels[relief < 9]).tolist() == [0, 32, 32]


@pytest.mark.parametrize("with_markers", [False, True])
def test_a_winding_plateau_costs_no_round_for_each_turn(monkeypatch, with_markers):
    relief = np.full((24, 3, 401), 9, "uint8")
    relief[..., ::2] = relief[-1, :, 1::4] = relief[0, :, 3::4] = 5
    relief[0, 0, 0] = relief[-1, -1, -1] = 0
    options = {"relief": True}
    if with_markers:
        options["markers"] = np.cumsum(relief == 0).reshape(relief.shape).astype("uint32") * (relief == 0)
    rounds, results = [], cudaseg.dask._watershed.results
    monkeypatch.setattr(cudaseg.dask._watershed, "results", lambda calls: rounds.append(1) or results(calls))
    labels = cudaseg.dask.watershed(relief, slab_depth=4, **options).compute()
    assert_array_equal(labels, cudaseg.watershed(relief, **options))
    assert len(rounds) < (60 if with_markers else 20)  # The plateau crosses a seam 1,000 times.


@pytest.mark.parametrize("seed", range(6))
def test_plateaus_that_the_caller_searches_give_the_same_labels(monkeypatch, seed):
    monkeypatch.setattr(cudaseg.dask._watershed, "_MOST_ROUNDS", seed % 2)
    random = np.random.default_rng(seed)
    relief = np.where(random.random((30, 9, 14)) < 0.45, 5, 9).astype("uint8")
    exits = random.random(relief.shape) < 0.003
    relief[exits] = 0
    options = {"relief": True, "fully_connected": seed == 5}
    if seed > 1:
        options["markers"] = np.cumsum(exits).reshape(relief.shape).astype("uint32") * exits
    labels = cudaseg.dask.watershed(relief, slab_depth=1 + seed, **options).compute()
    assert_array_equal(labels, cudaseg.watershed(relief, **options))


@pytest.fixture(scope="module", params=[1, 3])
def client(request):
    with Client(n_workers=request.param, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as cluster:
        yield cluster


def dying_once(array, marker):
    """The process that first reads the middle of it is killed."""

    def read(block, block_id=None):
        if block_id and block_id[0] == 1:
            try:
                Path(marker).touch(exist_ok=False)
            except FileExistsError:
                return block
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    return array.map_blocks(read, meta=array._meta)


def test_the_watershed_of_uneven_chunks_outlives_a_worker(client, tmp_path):
    source = dying_once(da.from_array(VOLUME, UNEVEN), tmp_path / "killed")
    labels = cudaseg.dask.watershed(source, level=0.3, slab_depth=9, out="labels.zarr")
    assert (tmp_path / "killed").exists()
    assert_array_equal(labels.compute(), cudaseg.watershed(VOLUME, level=0.3))
    assert_array_equal(zarr.open("labels.zarr/0"), labels)
    with pytest.raises(FileExistsError):
        cudaseg.dask.watershed(source, out="labels.zarr")
    with pytest.raises(TypeError, match="persisted"):
        cudaseg.dask.watershed(source.persist())


@pytest.mark.parametrize("version", [2, 3])
def test_ome_zarr_gives_its_spacing_and_the_labels_keep_it(client, version):
    markers = seeds(*VOLUME.shape)
    source = ome_zarr("in.zarr", VOLUME[None, None], "tczyx", [1, 1, 2, 0.5, 0.5], version)
    cudaseg.dask.watershed(source, markers=da.from_array(markers, UNEVEN), slab_depth=16, out="out.zarr")
    group = zarr.open("out.zarr")
    assert_array_equal(group["0"][0, 0], cudaseg.watershed(VOLUME, markers=markers, spacing=(2, 0.5, 0.5)))
    (pyramid,) = group.attrs.get("ome", group.attrs)["multiscales"]
    assert [axis["name"] + axis.get("unit", "") for axis in pyramid["axes"]] == ["t", "c"] + [
        a + "micrometer" for a in "zyx"
    ]
    assert pyramid["datasets"][0]["coordinateTransformations"] == [
        {"type": "scale", "scale": [1, 1, 2, 0.5, 0.5]},
        {"type": "translation", "translation": [1] * 5},
    ]
    with pytest.raises(ValueError, match="time points"):
        cudaseg.dask.watershed(ome_zarr("film.zarr", VOLUME, "tyx", [1, 1, 1]))


def test_paths_mean_the_same_to_the_workers_or_the_run_fails(client):
    stains = np.stack([hills(20, 30, dtype="uint8", seed=seed, top=3) for seed in range(4)])
    ome_zarr("in.zarr", stains, "cyx", [1, 1, 1])
    expected = cudaseg.watershed(stains, channel_axis=0, no_alpha=True)
    assert_array_equal(cudaseg.dask.watershed("in.zarr"), expected)
    opened = zarr.open_array("in.zarr/s0")
    labels = cudaseg.dask.watershed(opened, channel_axis=0, no_alpha=True)
    assert_array_equal(labels, expected)
    with pytest.raises(ValueError, match="another scale"):
        cudaseg.dask.watershed("in.zarr", mask=ome_zarr("mask.zarr", stains[0], "yx", [2, 2]))
    Path("in.zarr").rename("gone.zarr")
    with pytest.raises(FileNotFoundError, match="cannot see"):
        labels.compute()


def test_nuclei_of_a_slide_outlive_a_worker(client, tmp_path):
    slide = np.tile(TISSUE, (18, 14, 1))
    expected, columns = cudaseg.nuclei(slide, mpp=0.25, table=True)
    source = ome_zarr("in.zarr", np.moveaxis(slide, -1, 0)[:, None], "czyx", [1, 1, 0.25, 0.25])
    labels, table = cudaseg.dask.nuclei(source, out="out.zarr", table=True)
    assert_array_equal(labels, expected)
    assert_array_equal(table["x_px"], columns["x_px"])

    chunks = dying_once(da.from_zarr(source / "s0")[:, 0].transpose(1, 2, 0), tmp_path / "killed")
    assert_array_equal(cudaseg.dask.nuclei(chunks, mpp=0.25), expected)
    assert (tmp_path / "killed").exists()
