# SPDX-License-Identifier: Apache-2.0
"""TIFF files as microscopes and their programs write them: planes, channels, time points and calibration."""

import os
import struct
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from image_files import Array, noise, write_mha, write_pages
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence
from program import (
    BIN,
    assert_bands_read_as,
    assert_reads_as,
    has_tiff,
    refusal,
    report,
    segment,
    segment_array,
    succeed,
    watershed,
)

pytestmark = pytest.mark.skipif(not has_tiff(), reason="built without GDAL")
VOLUME = noise(4, 10, 12, dtype="uint16")
CHANNELS = noise(4, 10, 12, 2, dtype="uint16")
PAGES = np.moveaxis(CHANNELS, -1, 1).reshape(8, 10, 12)
NAMESPACE = "http://www.openmicroscopy.org/Schemas/OME/2016-06"


def write(name: str, values: Array, **options: Any) -> None:
    tifffile.imwrite(name, values, **{"photometric": "minisblack", **options})


def ome(body: str, uuid: str = "urn:uuid:0") -> str:
    return f'<?xml version="1.0" encoding="UTF-8"?><OME UUID="{uuid}" xmlns="{NAMESPACE}">{body}</OME>'


def ome_image(channels: int, data: str = "<TiffData/>") -> str:
    names = "".join(f'<Channel ID="Channel:0:{c}" Name="A &amp; {c}" SamplesPerPixel="1"/>' for c in range(channels))
    return (
        '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="uint16" SizeX="12" SizeY="10" '
        f'SizeZ="4" SizeC="{channels}" SizeT="1" PhysicalSizeX="0.25" PhysicalSizeY="0.25" PhysicalSizeZ="2">'
        f"{names}{data}</Pixels></Image>"
    )


def assert_picks(name: str, expected: Array, *arguments: Any) -> None:
    assert_array_equal(segment(name, "--relief", *arguments), segment_array(expected, "--relief"))


XML = ome(ome_image(2))


@pytest.mark.parametrize(
    "text",
    [
        XML.replace('" ', '"\r\n\t'),
        XML.replace('"', "'"),
        XML.replace("<Image", '<!-- <Pixels SizeC="8" SizeZ="1"/> --><Image'),
        XML.replace("<", "<o:").replace("<o:/", "</o:").replace("<o:?", "<?").replace("xmlns", "xmlns:o"),
    ],
    ids=["lines", "quotes", "comment", "prefixes"],
)
def test_ome_xml_in_any_spelling(text: str) -> None:
    write("in.ome.tif", PAGES, description=text, metadata=None)
    assert report("in.ome.tif", "o.mha")["spacing"] == [0.25, 0.25, 2]
    assert_bands_read_as("in.ome.tif", CHANNELS)
    assert_picks("in.ome.tif", CHANNELS[..., 1], "--channel", "A & 1")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (XML[:-20], "not well formed"),
        (XML.replace("0.25", "0,25"), "PhysicalSizeX"),
        (XML.replace('Z="4"', 'Z="5"'), "plane 9"),
    ],
    ids=["cut", "comma", "short"],
)
def test_bad_ome_xml_is_named(text: str, cause: str) -> None:
    write("in.ome.tif", PAGES, description=text, metadata=None)
    assert cause in refusal("in.ome.tif", "o.mha")


def test_companion_file() -> None:
    data = '<TiffData><UUID FileName="before renaming.ome.tif">urn:uuid:1</UUID></TiffData>'
    stub = ome('<BinaryOnly MetadataFile="c.companion.ome" UUID="urn:uuid:0"/>', "urn:uuid:1")
    write("in.ome.tif", PAGES, description=stub, metadata=None)
    assert "'c.companion.ome', which is missing" in refusal("in.ome.tif", "o.mha")
    Path("c.companion.ome").write_text(ome(ome_image(2, data)), "utf-8-sig")
    assert report("in.ome.tif", "o.mha")["spacing"] == [0.25, 0.25, 2]
    assert_bands_read_as("in.ome.tif", CHANNELS)


@pytest.mark.parametrize("share", [1, 2])
def test_ome_image_in_several_files(share: int) -> None:
    data = "".join(
        f'<TiffData FirstZ="{z}" IFD="{z % share}"><UUID FileName="{z // share}.ome.tif">urn:uuid:{z // share}</UUID>'
        "</TiffData>"
        for z in range(4)
    )
    Path("set").mkdir()
    for k, part in enumerate(VOLUME.reshape(-1, share, 10, 12)):
        write(f"set/{k}.ome.tif", part, description=ome(ome_image(1, data), f"urn:uuid:{k}"), metadata=None)
    for name in ("set/0.ome.tif", "set/1.ome.tif", "set"):
        assert_reads_as(name, VOLUME)
        assert report(name, "o.nrrd")["spacing"] == [0.25, 0.25, 2]
        assert watershed(name, "o.nrrd").stderr == ""
    assert "would overwrite the input" in refusal("set/0.ome.tif", "set/1.ome.tif")
    Path("set/1.ome.tif").unlink()
    assert "'set/1.ome.tif', which is missing" in refusal("set/0.ome.tif", "o.mha")


def test_largest_image_is_read_with_its_own_unit() -> None:
    with tifffile.TiffWriter("in.ome.tif") as file:
        file.write(VOLUME[1, :5], metadata={"PhysicalSizeX": 0.02, "PhysicalSizeXUnit": "mm"})
        file.write(VOLUME[0], metadata={"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25})
    assert report("in.ome.tif", "o.nrrd")["spacing"] == [0.25, 0.25]
    assert b'"um" "um"' in Path("o.nrrd").read_bytes()
    assert_reads_as("in.ome.tif", VOLUME[0])


def test_thumbnails_are_left_out_and_unequal_slices_refused() -> None:
    with tifffile.TiffWriter("in.tif") as file:
        for page in (VOLUME[0, :3, :3], *VOLUME, VOLUME[0, :4, :4]):
            file.write(page, metadata=None)
    assert_reads_as("in.tif", VOLUME)
    write("in.tif", VOLUME[0, 1:], append=True, metadata=None)
    assert "differ in size" in refusal("in.tif", "o.mha")


@pytest.mark.parametrize(
    "options",
    [
        {"truncate": True},
        {"truncate": True, "byteorder": ">"},
        {"volumetric": True},
        {"volumetric": True, "tile": (2, 16, 16), "byteorder": ">"},
        {"volumetric": True, "tile": (3, 16, 16), "compression": "zlib"},
        {"tile": (16, 16), "byteorder": ">", "bigtiff": True},
        {"rowsperstrip": 3, "compression": "zlib", "predictor": True},
    ],
    ids=str,
)
def test_layouts_of_a_stack(options: dict[str, Any]) -> None:
    values = noise(2, 5, 20, 35, dtype="uint16") * 300
    write("in.tif", values[0], **options)
    assert_reads_as("in.tif", values[0])
    write("in.tif", values, metadata={"axes": "CZYX"}, **options)
    assert_bands_read_as("in.tif", np.moveaxis(values, 0, -1))


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float64"])
def test_types_of_a_stack(dtype: str) -> None:
    values = (VOLUME > 60) if dtype == "bool" else ((VOLUME - 60.0) / 3).astype(dtype)
    write("in.tif", values)
    assert_reads_as("in.tif", values * np.uint8(255) if dtype == "bool" else values.astype("float64"))


@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_colour_stack_with_alpha(planes: str) -> None:
    values = noise(3, 20, 35, 4)
    values[..., 3] = 255
    values[1, :5, :, 3] = 0
    stored = values if planes == "contig" else np.moveaxis(values, -1, 1)
    write("in.tif", stored, photometric="rgb", planarconfig=planes, extrasamples=["unassalpha"], tile=(16, 16))
    assert_bands_read_as("in.tif", values, "--no-alpha")
    assert_array_equal(segment("in.tif") > 0, values[..., 3] > 0)


@pytest.mark.parametrize(("mode", "compression"), [("CMYK", "tiff_lzw"), ("YCbCr", "jpeg")])
def test_stack_in_another_colour_space(mode: str, compression: str) -> None:
    first, second = (Image.fromarray(page).convert(mode) for page in noise(2, 40, 35, 3))
    first.save("in.tif", save_all=True, append_images=[second], compression=compression, strip_size=2000)
    with Image.open("in.tif") as file:
        shown = np.stack([np.array(page.convert("RGB")) for page in ImageSequence.Iterator(file)])
    assert_bands_read_as("in.tif", shown)


@pytest.mark.parametrize("tile", [None, (64, 128)])
def test_channels_of_one_slice_are_streamed(tile: tuple[int, int] | None) -> None:
    values = noise(3, 1500, 1400, dtype="uint16")
    write("in.tif", values, metadata={"axes": "CYX"}, tile=tile)
    assert_picks("in.tif", values[2], "--channel", 3, "--memory", "40M")


def write_stk(name: str, distance: int) -> None:
    """One directory, whose second private tag counts the planes. A pixel is a quarter of a micron."""
    planes = struct.pack("<6I", distance, 1, 0, 0, 0, 0) * len(VOLUME)
    at = 8 + VOLUME.nbytes
    values = struct.pack("<3I2s", 1, 4, 2, b"um")
    settings = struct.pack("<16I", 3, 1, 4, at, 5, at, 6, at + 8, *[0] * 8)
    tags = {256: 12, 257: 10, 258: 16, 259: 1, 262: 1, 273: 8, 277: 1, 278: 10, 279: 240}
    entries = [(tag, 4, 1, value) for tag, value in tags.items()]
    entries += [(33628, 4, 8, at + len(values)), (33629, 5, len(VOLUME), at + len(values + settings))]
    body = VOLUME.tobytes() + values + settings + planes
    directory = struct.pack("<H", len(entries)) + b"".join(struct.pack("<HHII", *entry) for entry in entries)
    Path(name).write_bytes(b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory + bytes(4))


def test_metamorph_stack() -> None:
    write_stk("in.stk", 2)
    assert_array_equal(tifffile.imread("in.stk"), VOLUME)
    assert_reads_as("in.stk", VOLUME)
    assert report("in.stk", "o.mha")["spacing"] == [0.25, 0.25, 2]
    write_stk("in.stk", 0)
    assert_picks("in.stk", VOLUME[2], "--time", 3)


def test_lsm_time_points() -> None:
    header = struct.pack("<10i3d", 0x0400494C, 112, 12, 10, 2, 1, 2, 2, 0, 0, 25e-8, 25e-8, 2e-6).ljust(112, b"\0")
    write("in.lsm", VOLUME, metadata=None, extratags=[(34412, "B", len(header), header, True)])
    assert report("in.lsm", "o.mha", "--time", 1)["spacing"] == pytest.approx([0.25, 0.25, 2])
    assert_picks("in.lsm", VOLUME[2:], "--time", 2)


def test_qptiff_pages_are_named_channels() -> None:
    root = "PerkinElmer-QPI-ImageDescription"
    with tifffile.TiffWriter("in.qptiff") as file:
        for name, page in zip(("DAPI", "CD8", "CK", ""), (*VOLUME[:3], VOLUME[3, :4, :4]), strict=True):
            file.write(page, metadata=None, description=f"<{root}><Name>{name}</Name></{root}>")
    assert_bands_read_as("in.qptiff", np.moveaxis(VOLUME[:3], 0, -1))
    assert_picks("in.qptiff", VOLUME[1], "--channel", "CD8")


@pytest.mark.parametrize("order", "<>")
def test_imagej_labels_name_the_channels(order: str) -> None:
    write("in.tif", VOLUME[:2], imagej=True, byteorder=order, metadata={"Info": "x", "Labels": ["wall", "noyau é"]})
    assert_picks("in.tif", VOLUME[1], "--channel", "noyau é")


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True}),
        ("CTZYX", {"ome": True}),
        ("ZCTYX", {"ome": True}),
        ("CZTYX", {}),
    ],
    ids=str,
)
def test_time_point_and_channel_are_picked(axes: str, options: dict[str, Any]) -> None:
    values = noise(3, 4, 2, 10, 12)
    write("in.tif", values.transpose(["TZCYX".index(axis) for axis in axes]), metadata={"axes": axes}, **options)
    assert "3 time points" in refusal("in.tif", "o.mha")
    assert "only 3" in refusal("in.tif", "o.mha", "--time", 4)
    assert_picks("in.tif", values[1, :, 1], "--time", 2, "--channel", 2)


def bytes_read(*arguments: str) -> int:
    """What the command reads, by the kernel's count, which an ended process keeps until it is waited for."""
    with subprocess.Popen([BIN / "cudaseg", *arguments, "--threads", "2", "-q"]) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        counts = Path(f"/proc/{process.pid}/io").read_text().split()
    assert process.returncode == 0
    return int(counts[counts.index("rchar:") + 1])


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="the kernel does not count reads")
def test_reading_and_writing_many_pages_take_linear_work() -> None:
    values = noise(1000, 8, 8)
    write("few.tif", values[:2], compression="zlib")
    write("many.tif", values, compression="zlib")
    few, many = (bytes_read("watershed", name, "o.tif", "--relief") for name in ("few.tif", "many.tif"))
    assert many - few < 5 * Path("many.tif").stat().st_size
    assert_array_equal(tifffile.imread("o.tif"), segment_array(values, "--relief"))


@pytest.mark.parametrize("shape", [(10, 12), (2, 10, 12)])
def test_compression_that_is_not_decoded_is_named(shape: tuple[int, ...]) -> None:
    write("in.tif", noise(*shape), compression="zlib")
    with tifffile.TiffFile("in.tif", mode="r+") as file:
        for page in file.pages:
            page.aspage().tags["Compression"].overwrite(34712)
    message = refusal("in.tif", "o.mha")
    assert "JPEG 2000" in message
    assert "truncated" not in message


@pytest.mark.parametrize(("unit", "size"), [("nm", 100), ("um", 0.1)])
@pytest.mark.parametrize("kind", ["ome", "imagej"])
def test_unknown_slice_spacing_is_the_pixels_in_any_unit(kind: str, unit: str, size: float) -> None:
    sizes = {"PhysicalSizeX": size, "PhysicalSizeY": size, "PhysicalSizeXUnit": unit, "PhysicalSizeYUnit": unit}
    metadata = {"axes": "ZYX", **(sizes if kind == "ome" else {"unit": unit})}
    write("in.tif", VOLUME, metadata=metadata, resolution=(1 / size, 1 / size), **{kind: True})
    assert "no slice spacing" in watershed("in.tif", "o.mha").stderr
    assert report("in.tif", "o.mha")["spacing"] == pytest.approx([size] * 3)


@pytest.mark.parametrize("unit", ["nm", "micron", "mm"])
@pytest.mark.parametrize(("pixel", "slices"), [(0.25, 1), (100, 100), (0.004, 0.004)])
def test_imagej_itself_leaves_out_a_spacing_of_one(unit: str, pixel: float, slices: float) -> None:
    description = f"ImageJ=1.54f\nimages=4\nslices=4\nunit={unit}\nloop=false\n"
    write_pages("in.tif", VOLUME, description=description, resolution_unit=1, resolution=1 / pixel)
    assert report("in.tif", "o.mha")["spacing"] == pytest.approx([pixel, pixel, slices])


def test_an_imagej_stack_is_the_same_in_any_unit() -> None:
    """ImageJ states the 1 um between these slices in every unit but microns."""
    results = []
    for unit, micron in ("micron", 1), ("nm", 1000), ("mm", 0.001):
        spacing = f"spacing={micron}\n" if micron != 1 else ""
        description = f"ImageJ=1.54f\nimages=4\nslices=4\nunit={unit}\n{spacing}loop=false\n"
        write_pages("in.tif", VOLUME, description=description, resolution_unit=1, resolution=4 / micron)
        assert report("in.tif", "o.mha")["spacing"] == pytest.approx(np.array([0.25, 0.25, 1]) * micron)
        results.append(segment("in.tif"))
    assert_array_equal(results[1:], [results[0]] * 2)


@pytest.mark.parametrize("resolution_unit", [1, 2])
def test_imagej_does_not_make_a_calibration_of_a_screens_resolution(resolution_unit: int) -> None:
    description = "ImageJ=1.54f\nimages=4\nslices=4\nunit=inch\nloop=false\n"
    write_pages("in.tif", VOLUME, description=description, resolution_unit=resolution_unit, resolution=96)
    assert report("in.tif", "o.mha")["spacing"] == [1, 1, 1]
    write_pages("in.tif", VOLUME, description=description, resolution_unit=resolution_unit, resolution=1000)
    assert report("in.tif", "o.mha")["spacing"] == pytest.approx([0.0254 if resolution_unit == 2 else 0.001] * 3)


@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}], ids=str)
def test_time_points_are_slices_if_they_are_given_a_spacing(options: dict[str, Any]) -> None:
    write("in.tif", np.moveaxis(CHANNELS, -1, 1), metadata={"axes": "TCYX"}, **options)
    write("mask.tif", (VOLUME > 40).astype("uint8"), metadata={"axes": "TYX"}, **options)
    assert "--time or, if they are really the slices of a volume, give --spacing" in refusal("in.tif", "o.mha")
    assert_picks("in.tif", CHANNELS[..., 1], "--channel", 2, "--spacing", "1,1,1")
    assert_picks("in.tif", CHANNELS[2, ..., 1], "--channel", 2, "--spacing", "1,1,1", "--time", 3)
    assert_array_equal(segment("in.tif", "--spacing", "1,1,2", "--mask", "mask.tif") > 0, VOLUME > 40)
    assert "12 x 10 x 4" in succeed("info", "in.tif", "--spacing", "1,1,2").stdout


@pytest.mark.parametrize("ome", [False, True])
def test_stack_beside_a_larger_overview_is_not_dropped(ome: bool) -> None:
    with tifffile.TiffWriter("in.tif", ome=ome) as file:
        file.write(noise(15, 20, dtype="uint16"))
        file.write(VOLUME, photometric="minisblack", metadata={"axes": "ZYX"})
    assert "several images" in refusal("in.tif", "o.mha")


def test_smaller_field_at_the_same_resolution_is_no_thumbnail() -> None:
    with tifffile.TiffWriter("in.ome.tif") as file:
        for field in VOLUME[0], VOLUME[1, :4]:
            file.write(field, metadata={"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25})
    assert "several images" in refusal("in.ome.tif", "o.mha")


def test_aperio_pixel_size_needs_no_openslide() -> None:
    write("in.tif", VOLUME[0], metadata=None, description="Aperio Image Library\n12x10 Q=30|AppMag = 20|MPP = 0.4990|")
    assert report("in.tif", "o.mha")["spacing"] == [0.499, 0.499]


@pytest.mark.parametrize(
    ("dots", "unit", "spacing"),
    [(72, "inch", 1), (96, "inch", 1), (28.35, "centimeter", 1), (1000, "centimeter", 0.01)],
)
def test_a_screens_resolution_is_no_calibration(dots: float, unit: str, spacing: float) -> None:
    write("in.tif", VOLUME, resolution=(dots, dots), resolutionunit=unit)
    assert report("in.tif", "o.mha")["spacing"] == pytest.approx([spacing] * 3)


@pytest.mark.parametrize("name", ["o.ome.tif", "O.OME.TIFF"])
def test_ome_output(name: str) -> None:
    write("in.tif", VOLUME, imagej=True, resolution=(4, 2), metadata={"axes": "ZYX", "unit": "um", "spacing": 2})
    labels = segment("in.tif", "--relief")
    watershed("in.tif", name, "--relief")
    with tifffile.TiffFile(name) as file:
        assert (file.series[0].kind, file.series[0].axes) == ("ome", "ZYX")
        assert_array_equal(file.asarray(), labels)
        pixels = next(ElementTree.fromstring(file.ome_metadata or "").iter(f"{{{NAMESPACE}}}Pixels")).attrib
    assert [pixels[f"PhysicalSize{axis}"] + pixels[f"PhysicalSize{axis}Unit"] for axis in "XYZ"] == [
        "0.25µm",
        "0.5µm",
        "2µm",
    ]
    assert pixels["Type"] == labels.dtype.name
    assert report(name, "again.mha")["spacing"] == [0.25, 0.5, 2]


def test_ome_output_of_several_bands() -> None:
    write("in.tif", PAGES.reshape(4, 2, 10, 12), metadata={"axes": "ZCYX"})
    for name in ("m.tif", "m.ome.tif"):
        succeed("grow", "in.tif", "o.mha", "--scale", 30, "--mean", name)
    with tifffile.TiffFile("m.ome.tif") as file:
        assert (file.series[0].kind, file.series[0].shape) == ("ome", (4, 2, 10, 12))
        means = file.asarray()
    assert_array_equal(means, tifffile.imread("m.tif"))
    assert_bands_read_as("m.ome.tif", np.moveaxis(means, 1, -1))


def test_ome_output_refuses_a_type_that_it_lacks() -> None:
    write_mha("in.mha", VOLUME)
    assert "64 bits" in refusal("in.mha", "o.ome.tif", "--label-type", "uint64")
