# SPDX-License-Identifier: Apache-2.0
"""Runs a case through the command, Python or the ITK classes, in the current folder.

The back end is "cpu", or "cuda" for the emulator. Each function checks that the job ran there.
"""

import csv
import subprocess
from dataclasses import dataclass
from pathlib import Path

import image_files
import numpy as np
import program
from itk_composition import composed_for_itk


@dataclass
class Result:
    """There is an item for each scale. A table is a dictionary of columns."""

    labels: list
    tables: list
    streamed: bool


def _text(value, separator=","):
    return separator.join(map(str, value)) if isinstance(value, tuple) else str(value)


def _write(name, values, case=None):
    """MetaImage, which ITK can stream, if the case has a place or a budget. Otherwise NRRD, which declares colour."""
    has_bands = case is not None and values.ndim > len(case.size)
    spacing = case.spacing[::-1] if case and case.spacing else None
    if case and (case.origin or case.budget):
        fields = {"NDims": len(case.size), "DimSize": case.size[::-1], "ElementSpacing": spacing, "Offset": case.origin}
        fields["TransformMatrix"] = None if case.direction is None else tuple(case.direction.T.flat)
        fields["ElementNumberOfChannels"] = values.shape[-1] if has_bands else 1
        image_files.write_mha(f"{name}.mha", values, **{key: _text(v, " ") for key, v in fields.items() if v})
        return f"{name}.mha"
    fields = f"spacings: {'nan ' * has_bands}{_text(spacing, ' ')}\n" if spacing else ""
    if has_bands:
        is_colour = values.shape[-1] == 3 and (values.dtype == np.uint8 or "rgb" in case.options)
        kind = "RGBA-color" if "rgba" in case.options else "RGB-color" if is_colour else "vector"
        fields += f"kinds: {kind}{' domain' * len(case.size)}\n"
    Path(f"{name}.nrrd").write_bytes(image_files.nrrd_bytes(values, fields=fields))
    return f"{name}.nrrd"


def _read_table(path):
    """An empty cell is NaN, and a cell with spaces is an outline."""
    with open(path, newline="") as file:
        names, *rows = csv.reader(file)
    cells = {name: [row[i].split() or ["nan"] for row in rows] for i, name in enumerate(names)}
    return {name: np.array(v, float).reshape((-1, 32, 2) if name == "outline" else -1) for name, v in cells.items()}


def command_options(options, case=None):
    """The command's form of Python's keywords."""
    arguments = []
    for key, value in options.items():
        arguments.append("--" + key.replace("_", "-"))
        if value is not True:
            arguments.append(_write(key, value, case) if isinstance(value, np.ndarray) else _text(value))
    return arguments


def through_command(case, backend):
    options = case.options | {"backend": backend} | ({"memory": case.budget} if case.budget else {})
    options |= {"table": "table.csv"} if case.measures else {}
    source = case.file or _write("image", case.image, case)
    arguments = command_options(options, case)
    report = program.report(source, "labels.mha", *arguments, command=case.filter, emulated=backend == "cuda")
    assert report["backend"] == backend
    scales = options.get("scale")
    endings = [f"_{scale}" for scale in scales] if isinstance(scales, tuple) else [""]
    labels = [image_files.read(f"labels{ending}.mha") for ending in endings]
    return Result(
        labels, [_read_table(f"table{ending}.csv") for ending in endings if case.measures], report["streamed"]
    )


class _Watched:
    """An array that remembers the most elements that were read at once."""

    def __init__(self, array):
        self.array, self.shape, self.dtype, self.largest_read = array, array.shape, array.dtype, 0

    def __getitem__(self, index):
        self.largest_read = max(self.largest_read, self.array[index].size)
        return self.array[index]


def through_python(case, backend):
    import cudaseg

    image, to_numpy = case.image, np.asarray
    options = case.options | {"spacing": case.spacing, "channel_axis": -1 if case.has_bands else None}
    if case.container == "SimpleITK":
        import SimpleITK as sitk

        image, to_numpy = sitk.GetImageFromArray(image, isVector=case.has_bands), sitk.GetArrayFromImage
        image.SetSpacing(options.pop("spacing")[::-1])
        image.SetOrigin(case.origin)
        image.SetDirection(case.direction.ravel().tolist())
    elif case.container == "device":
        image, to_numpy = cudaseg.DeviceArray.from_numpy(image), cudaseg.DeviceArray.to_numpy
        options |= {k: cudaseg.DeviceArray.from_numpy(v) for k, v in options.items() if isinstance(v, np.ndarray)}
    elif case.container == "bands first":
        image, options["channel_axis"] = np.ascontiguousarray(np.moveaxis(image, -1, 0)), 0
    if case.budget and isinstance(image, np.ndarray):
        image = _Watched(image)

    launches = cudaseg.info()["kernel_launches"]
    made = getattr(cudaseg, case.filter)(image, backend=backend, memory=case.budget, table=case.measures, **options)
    assert (cudaseg.info()["kernel_launches"] > launches) == (backend == "cuda")
    labels, tables = (part if isinstance(part, list) else [part] for part in (made if case.measures else (made, [])))
    streamed = isinstance(image, _Watched) and image.largest_read < case.image.size
    return Result([to_numpy(each) for each in labels], tables, streamed)


def through_itk(case, backend):
    """itk_driver.cpp describes its arguments."""
    case = composed_for_itk(case)
    options = case.options | {"image": case.file or case.image, "backend": backend, "memory": case.budget or 0}
    options |= {"table": True} if case.measures else {}
    arguments = [f"{k}={_write(k, v, case) if isinstance(v, np.ndarray) else _text(v)}" for k, v in options.items()]
    driver = program.BIN / ("pinned_itk_emulated" if backend == "cuda" else "pinned_itk")
    run = subprocess.run([driver, case.filter, *arguments], text=True, capture_output=True, timeout=120, check=False)
    assert (run.returncode, run.stderr) == (0, ""), run.stderr
    ran_on, extent = run.stdout.split()
    assert ran_on == backend
    outputs = range(np.size(options.get("scale", 0)))
    labels = [np.fromfile(f"labels_{i}.raw", np.uint32).reshape(case.size) for i in outputs]
    return Result(labels, [_read_table(f"table_{i}.csv") for i in outputs if case.measures], extent == "streamed")


FRONTS = {"command": through_command, "python": through_python, "itk": through_itk}
