# SPDX-License-Identifier: Apache-2.0
"""Small files with the names that the manual's snippets read."""

import gzip
import json
import re
from pathlib import Path

import geopandas
import image_files
import numpy as np
import pytest
import scenes
import shapely
import SimpleITK
import tifffile
import tissue
from PIL import Image
from program import has_tiff
from projects import BUILD, HAS_RAYS

VOLUME = np.kron(image_files.noise(3, 4, 5), np.ones((6, 6, 6), "uint8"))
SCENE = scenes.fields(48, 64, 4)
PHOTO = scenes.fields(96, 128, 3, "uint8")
DEPTH = (1000 + 500 * (np.arange(128) > 64) + np.arange(96)[:, None]).astype("uint16")
CLOUD = np.dstack([*(np.indices(DEPTH.shape)[::-1] - 50) * (DEPTH / 100), DEPTH]) / 1000
TILE, NUCLEI = tissue.draw(256, 256, tissue.grid(256, 256))


def write_all():
    Path("build").symlink_to(BUILD)
    for folder in ("fast/disk", "frames", "shared", "slices"):
        Path(folder).mkdir(parents=True)
    for name in ("scan.nii.gz", "head.nii.gz", "in.nii.gz"):
        image_files.write_nifti(name, VOLUME)
    Path("scan.nrrd.gz").write_bytes(gzip.compress(image_files.nrrd_bytes(VOLUME)))
    seeds = np.zeros_like(VOLUME)
    seeds[4:6, 4:8, 4:8], seeds[10:12, 14:18, 20:24] = 1, 2
    markers = SimpleITK.GetImageFromArray(seeds)
    markers.CopyInformation(SimpleITK.ReadImage("head.nii.gz"))
    SimpleITK.WriteImage(markers[4:24, 4:18, 4:12], "seeds.seg.nrrd")
    sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 2}
    metadata = {"axes": "TCZYX", "Channel": {"Name": ["DAPI", "Wall"]}, **sizes}
    tifffile.imwrite("stack.ome.tif", np.array([[255 - VOLUME, VOLUME]] * 3), metadata=metadata)
    pictures = {
        "colour.png": PHOTO,
        "dapi.tif": (NUCLEI > 0).astype("uint8") * 180 + image_files.noise(256, 256) // 16,
        "depth.png": DEPTH,
        "photo.jpg": PHOTO,
        "threshold.png": (NUCLEI > 0).astype("uint8") * 255,
        "tile.png": TILE,
        "truth.png": NUCLEI,
    }
    pictures |= {f"frames/{frame}.png": np.roll(DEPTH, 3 * frame, 1) for frame in range(3)}
    for name, values in (pictures | {f"slices/{z:02}.png": plane for z, plane in enumerate(VOLUME)}).items():
        Image.fromarray(values).save(name)
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(SCENE * 250, isVector=True), "scene.mha")
    tissue.write_svs("slide.svs", TILE)
    blue, brown = (
        tissue.draw(128, 256, tissue.grid(128, 256), ground=(232, 230, 235), colour=c)[0]
        for c in ((95, 110, 170), (115, 70, 40))
    )
    tissue.write_svs("ki67.svs", np.vstack([blue, brown]))
    metadata = {"axes": "CYX", "Channel": {"Name": ["CD8", "DAPI", "CK"]}, "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}
    tifffile.imwrite("multiplex.ome.tif", tissue.multiplex(256, 256)[0], photometric="minisblack", metadata=metadata)
    regions = [
        tissue.annotation(shapely.box(0, 0, 240, 120), name="Front", classification={"name": "Tumor"}),
        tissue.annotation(shapely.box(0, 160, 240, 240), classification={"name": "Stroma"}),
    ]
    Path("regions.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": regions}))
    if has_tiff():
        scenes.write_geotiff("scene.tif", SCENE)
        buildings = np.zeros((48, 64, 1), "uint8")
        buildings[8:16, 8:16], buildings[24:32, 40:48] = 1, 2
        scenes.write_geotiff("buildings.tif", buildings)
        for band, name in enumerate(("B02.tif", "B03.tif", "B04.tif", "B08.tif")):
            scenes.write_geotiff(name, SCENE[..., band, None].copy())
        scenes.gdal("gdalwarp", "-t_srs", "EPSG:4326", "B02.tif", "elevation.tif")
        shapes = [shapely.box(left, 3999880, left + 50, 3999990) for left in (500010, 500060)]
        geopandas.GeoDataFrame({"parcel_id": ["A", "B"]}, geometry=shapes, crs=32633).to_file("parcels.gpkg")


def with_local_paths(text):
    """Absolute paths in the manual stand for folders of the reader's."""
    return re.sub(r"(?<![\w/.])/(?=fast/disk|shared/)", lambda _: f"{Path.cwd()}/", text)


def lacks_ray_tracing(block):
    return not HAS_RAYS and bool(re.search("raytrace|RayTraced|Tracker", block.text))


def skip_what_the_build_lacks(block):
    if lacks_ray_tracing(block):
        pytest.skip("built without ray tracing")
    if re.search(r"\.(tif|gpkg)\b", block.text) and not has_tiff():
        pytest.skip("built without GDAL")
