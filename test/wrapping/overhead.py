# SPDX-License-Identifier: Apache-2.0
"""Times each segmentation filter through ITK's Python, beside its own work and the command's. Prints Markdown."""

import contextlib
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "apps"))

import image_files  # noqa: E402
import itk  # noqa: E402
import numpy as np  # noqa: E402
import program  # noqa: E402
import tifffile  # noqa: E402
from itk_images import band_image, colour_image  # noqa: E402

RUNS = 15


def cases():
    path = program.DATA / "volumes" / "ch2.nii.gz"
    scan = itk.image_from_array(np.ascontiguousarray(image_files.read(path)))
    yield "StreamedWatershed", scan, {"level": 2}, ["watershed", path, "--relief", "--level", 2]
    path = program.DATA / "remote-sensing" / "aquileia_sentinel2.tif"
    yield "RegionGrowing", band_image(itk, tifffile.imread(path)), {"scale": 100}, ["grow", path, "--scale", 100]
    path = program.DATA / "nuclei" / "TCGA-B0-5698-01Z-00-DX1.png"
    tissue = colour_image(itk, image_files.read(path))
    yield "BirthDeath", tissue, {"pixel_size": 0.252}, ["nuclei", path, "--mpp", 0.252]
    if hasattr(itk, "CudaRayTracedSegmentationImageFilter"):
        yield "RayTracedSegmentation", tissue, {}, ["raytrace", path]


def call(name, image, keywords):
    """Seconds for all that the snake-case function does, and for the part of it that is the filter's update."""
    marks = []
    start = time.perf_counter()
    segmenter = getattr(itk, f"Cuda{name}ImageFilter").New(image, **keywords)
    marks.append(time.perf_counter())
    segmenter.UpdateLargestPossibleRegion()
    marks.append(time.perf_counter())
    segmenter.__internal_call__()
    return time.perf_counter() - start, marks[1] - marks[0]


def main():
    print("| Filter | Image | Call, ms | Outside the update, ms | Command's compute, ms |")
    print("| --- | --- | --: | --: | --: |")
    for name, image, keywords, (command, path, *options) in cases():
        calls, commands = [], []
        for _ in range(RUNS):
            calls.append(call(name, image, keywords))
            report = program.report(path, "labels.mha", "--label-type", "uint64", *options, command=command)
            commands.append(report["seconds"]["compute"])
        whole = statistics.median(whole for whole, _ in calls)
        extra = statistics.median(whole - update for whole, update in calls)
        times = f"{1e3 * whole:.1f} | {1e3 * extra:.2f} ({extra / whole:.1%}) | {1e3 * statistics.median(commands):.1f}"
        print(f"| {name} | {path.name} | {times} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
