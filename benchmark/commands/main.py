# SPDX-License-Identifier: Apache-2.0
"""Benchmarks of whole commands on the shared data, as Markdown tables. Start it through `tools/dev bench-commands`."""

import argparse
import contextlib
import tempfile

import everyday
import growing
import nuclei
import nuclei_accuracy
import objects
import package
import peers
import raytrace
import raytrace_photographs
import sharing
import start_up
import tracking
import watershed
import watershed_jobs
from measure import DATA, ROOT

SECTIONS = {
    "watershed-peers": peers.watershed,
    "threads": peers.threads,
    "watershed-large": watershed.large,
    "watershed-jobs": watershed_jobs.jobs,
    "watershed-streamed": watershed_jobs.streamed,
    "watershed-quality": watershed.quality,
    "growing-grass": growing.beside_grass,
    "growing-choices": growing.choices,
    "polygons": growing.polygons,
    "growing-large": growing.large,
    "growing-features": growing.features,
    "nuclei-quality": nuclei.quality,
    "nuclei-accuracy": nuclei_accuracy.accuracy,
    "nuclei-slides": nuclei.slides,
    "raytrace-quality": raytrace.quality,
    "raytrace-superpixels": raytrace_photographs.superpixels,
    "raytrace-edges": raytrace_photographs.edge_maps,
    "raytrace-fast-slic": raytrace.beside_fast_slic,
    "raytrace-simpleitk": raytrace.beside_simpleitk,
    "raytrace-tracking": tracking.depth_video,
    "python-filters": everyday.beside_peers,
    "measure": objects.beside_peers,
    "measure-surface": objects.surfaces,
    "watershed-table": objects.watershed_table,
    "python-overhead": package.overhead,
    "shared-cores": sharing.cores,
    "start-up": start_up.start_up,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="+", choices=SECTIONS)
    chosen = parser.parse_args().sections
    if not DATA.is_dir():
        raise SystemExit(f"there is no data in {DATA}; set CUDASEG_SHARED_DATA")
    for section in chosen:
        with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder, contextlib.chdir(folder):
            SECTIONS[section]()
