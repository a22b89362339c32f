# SPDX-License-Identifier: Apache-2.0
"""Random jobs. Each is valid, and depends only on its filter, the seed and its number."""

import numpy as np
from pinned_cases import Case
from pinned_inputs import balls, cells, cloud, dab_tissue, fields, fluorescent_tissue, planes, stained_tissue

# By dimension, the kinds of pixel that itk_driver.cpp is compiled for.
PIXELS = {
    2: {
        "scalar": ["uint8", "uint16", "int16", "float32"],
        "vector": ["uint8", "int16", "float32"],
        "rgb": ["uint8", "uint16"],
        "rgba": ["uint8"],
    },
    3: {"scalar": ["uint8", "int16", "float32"], "vector": ["uint8"], "rgb": ["uint8"]},
}
# The factor and the offset that take a picture of bytes into each type, and values that may mark missing pixels.
RANGES = {
    "uint8": (1, 0, [0, 255]),
    "uint16": (201, 5, [0, 65535]),
    "int16": (9, -900, [0, -9999]),
    "float32": (0.37, -11.5, [0, -9999]),
}


class Draw:
    """One job while it is being drawn. There is a method for each filter, which returns its image."""

    def __init__(self, name, seed, number, on_gpu):
        self.random = np.random.default_rng([seed, number, *name.encode()])
        self.name, self.on_gpu, self.options = name, on_gpu, {}
        self.streams = name != "raytrace" and self.chance(0.25)
        self.dimension = 2 if name == "nuclei" else self.pick(2, 2, 3)
        self.size = self.draw_size()
        self.spacing = tuple(self.pick(0.25, 0.7, 1, 1.3, 2) for _ in self.size) if self.chance(0.6) else None
        self.pixel = self.pick("scalar", "vector", *PIXELS[self.dimension])
        self.dtype = self.pick(*PIXELS[self.dimension][self.pixel])
        self.bands = {"scalar": 1, "vector": self.pick(2, 3, 4, 5), "rgb": 3, "rgba": 3}[self.pixel]

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *values):
        return values[self.random.integers(len(values))]

    def seed(self):
        return int(self.random.integers(1 << 20))

    def maybe(self, probability=0.3, /, **choices):
        self.options |= {key: self.pick(*values) for key, values in choices.items() if self.chance(probability)}

    def draw_size(self):
        least, most = (30, 90) if self.name == "nuclei" else (5, 70) if self.dimension == 2 else (4, 20)
        size = self.random.integers(least, (least + most) // 2 if self.on_gpu else most, self.dimension)
        if self.streams and self.name != "nuclei":  # Only a long image needs more memory whole than in slabs.
            size = np.array([self.random.integers(150, 260), *size[1:] // 2 + 3])
        if self.streams and self.name == "watershed" and not self.on_gpu:  # The command's least budget is 1 MiB.
            size[-1] = 300 // np.prod(size[1:-1])
        if self.chance(0.2):
            size[self.random.integers(self.dimension)] = self.pick(1, 1, 2, 3)
        return tuple(size.tolist())

    def scattered(self):
        """Some single pixels, a blob, and at times the first row or slice."""
        where = (self.random.random(self.size) < 0.02) | (balls(self.size, 1, 3, self.seed()) > 0)
        where[0] |= self.chance(0.3)
        return where

    def sparse_labels(self, density):
        values = self.random.integers(1, 9, self.size) * self.pick(1, 1000)
        labels = np.where(self.random.random(self.size) < density, values, 0).astype(np.uint32)
        labels.flat[self.random.integers(labels.size)] = 5
        return labels

    def stored(self, picture):
        """A picture of bytes with a last axis for its bands, in the drawn type, with holes of every kind."""
        factor, offset, marks = RANGES[self.dtype]
        image = (picture.astype(float) * factor + offset).astype(self.dtype)
        if self.pixel == "vector" and self.options.get("stain") != "he" and self.chance(0.25):
            self.options["channel"] = tuple((self.random.permutation(self.bands)[: self.pick(1, 2)] + 1).tolist())
        if self.chance(0.25):
            self.options["no_data"] = self.pick(*marks)
            self.maybe(no_data_in=["any", "all"])
            image[self.scattered()] = image[self.scattered(), 0] = self.options["no_data"]
        if self.dtype == "float32" and self.chance(0.4):
            image[self.scattered(), -1] = np.nan if self.name == "watershed" else self.pick(np.nan, np.inf)
        if self.pixel == "rgba":
            image = np.dstack([image, np.where(self.scattered(), 0, self.pick(255, 128)).astype(np.uint8)])
        if self.pixel == "rgba" or (self.pixel == "rgb" and self.dtype != "uint8"):
            self.options[self.pixel] = True
        return image[..., 0] if self.pixel == "scalar" else image

    def watershed(self):
        self.options |= self.pick({}, {}, {"relief": True}, {"sigma": self.pick(0.6, 1.5)}, {"split_objects": True})
        self.maybe(lines=[True], slope=[True], fully_connected=[True])
        if self.chance(0.25):
            self.options["markers"] = self.sparse_labels(0.01)
        else:
            self.maybe(level=[0.5, 2, 30], min_size=[3, 25], regions=[2, 9])
            if "regions" in self.options:
                self.maybe(rank=["depth"])
        if "split_objects" in self.options:
            self.pixel, self.dtype = "scalar", self.pick(*PIXELS[self.dimension]["scalar"])
            return (balls(self.size, 6, self.pick(2, 4, 7), self.seed()) * self.pick(1, 255)).astype(self.dtype)
        return self.stored(fields(self.size, self.bands, self.seed()))

    def grow(self):
        image = self.stored(fields(self.size, self.bands, self.seed()))
        scales = [round(scale * RANGES[self.dtype][0] ** 0.5) + i for i, scale in enumerate((4, 9, 20))]
        self.options["scale"] = self.pick(*scales, tuple(scales[:2]), tuple(scales))
        bands = len(self.options.get("channel", range(self.bands)))
        self.maybe(shape=[0, 0.5, 0.9], compactness=[0, 0.8], shape_features=["moments"], rule=["best-fit"])
        self.maybe(0.2, unit=[0.5, 4])
        self.maybe(min_size=[4, 30], band_weights=[tuple(self.pick(0.5, 1, 3) for _ in range(bands))])
        self.maybe(0.2, segments=[self.sparse_labels(0.3)], zones=[cells(self.size, 4, self.seed()).astype(np.uint32)])
        return image

    def nuclei(self):
        is_stained = self.bands == 3 and self.dtype in ("uint8", "uint16") and self.chance(0.8)
        self.options["stain"] = self.pick("he", "hdab") if is_stained else "fluorescence"
        tissue = dab_tissue if self.options["stain"] == "hdab" else stained_tissue
        self.spacing = self.pick(None, (0.0005, 0.0005), (0.0005, 0.0004))
        if self.chance(0.3) or (is_stained and self.spacing is None):
            self.options["mpp"] = self.pick(0.4, 0.5)
        if self.spacing or "mpp" in self.options:
            self.maybe(min_radius=[1, 2], max_radius=[5, 7])
        self.maybe(sensitivity=[0.3, 0.8], energy=["border"], seed=[1, 99], dab_threshold=[0.5])
        seed = self.seed()
        glow = fluorescent_tissue(self.size, seed)
        self.maybe(0.15, probability=[(glow / 255).astype(np.float32)])
        dimmed = np.dstack([glow // (band + 1) for band in range(self.bands)])
        return self.stored(tissue(self.size, seed) if is_stained else dimmed)

    def raytrace(self):
        self.maybe(seed_spacing=[2, 4, 5, 11], sensitivity=[0.2, 0.9], link_limit=[1, 2])
        self.maybe(0.1, noise=[2], edge_threshold=[9], link_threshold=[6])
        self.options |= self.pick({}, {}, {}, {"no_merge": True}, {"sparse": True})
        if "sparse" in self.options:
            self.maybe(unvisited=[60000])
        else:
            self.maybe(min_size=[0, 40])
        if "sparse" not in self.options and self.chance(0.25):
            self.options["track"] = True
            self.maybe(max_gap=[0, 2])
        if self.dimension == 2 and min(self.size) > 20 and self.chance(0.1):
            self.pixel, self.options = "vector", self.options | {"kind": "points", "depth_scale": 1000}
            return cloud(self.size, self.seed()).astype(self.pick("int16", "float32"))
        if self.dimension == 2 and self.chance(0.3):
            self.options |= {"intrinsics": (90, 85, self.size[1] / 2, self.size[0] / 2), "depth_scale": 1000}
            self.maybe(depth_noise=[0.002])
            depth = planes(self.size, self.seed())
            if self.chance(0.5):
                self.pixel = "scalar"
                return depth.astype(self.pick("uint16", "int16", "float32"))
            self.options["depth"] = depth
        elif self.chance(0.15):
            self.options["edges"] = self.random.random(self.size, np.float32) ** 8
        else:
            self.maybe(kind=["bands", "edges"] if self.bands == 1 else ["bands"])
        return self.stored(fields(self.size, self.bands, self.seed()))


def random_case(name, seed, number, on_gpu=False):
    """Those for the GPU are smaller, because the emulator is slow. A budget is too small for any job."""
    draw = Draw(name, seed, number, on_gpu)
    image = getattr(draw, name)()
    if draw.chance(0.25):
        draw.options["mask"] = (~draw.scattered() * draw.pick(1, 255)).astype(np.uint8)
    case = Case(name, image, draw.options, draw.pixel != "scalar", draw.spacing, 1024 if draw.streams else None)
    case.measures = draw.chance(0.9)
    case.container = draw.pick("array", "SimpleITK", "bands first" if case.has_bands else "array")
    if on_gpu and number % 2 == 0:
        case.container = "device"
    if case.container == "SimpleITK":
        case.spacing = case.spacing or (1,) * draw.dimension
        case.origin = tuple(draw.random.uniform(-50, 50, draw.dimension).tolist())
        case.direction = np.linalg.qr(draw.random.normal(size=(draw.dimension, draw.dimension)))[0]
    return case
