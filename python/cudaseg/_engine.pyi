import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

import numpy
from numpy.typing import NDArray


version: str = '0.1.0'

def info() -> dict[str, Any]: ...

def empty_pool() -> None: ...

class Array:
    def __init__(self, arg: object, /) -> None: ...

    @staticmethod
    def on_device(arg0: Sequence[int], arg1: str, arg2: int, /) -> Array: ...

    @property
    def shape(self) -> list[int]: ...

    @property
    def device(self) -> int: ...

    @property
    def is_read_only(self) -> bool: ...

    @property
    def dtype(self) -> str: ...

    @property
    def address(self) -> int: ...

    def layers(self, arg0: int, arg1: int, /) -> Array: ...

    def reshape(self, arg: Sequence[int], /) -> Array: ...

    def copy_from(self, arg: Array, /) -> None: ...

    def export(self) -> Any: ...

class Keyword:
    @property
    def name(self) -> str: ...

    @property
    def type(self) -> str: ...

    @property
    def is_list(self) -> bool: ...

    @property
    def initial(self) -> None | bool | int | float | str | list[float] | list[str]: ...

    @property
    def help(self) -> str: ...

class Source:
    def __init__(self, arg0: str, arg1: Sequence[int], arg2: str, arg3: int, /) -> None: ...

    def place(self, arg0: int, arg1: Sequence[float], arg2: Sequence[float], arg3: Sequence[Sequence[float]], /) -> None: ...

    def lend(self, arg: Array, /) -> None: ...

    def read_through(self, arg: Callable[[Sequence[int], Sequence[int]], tuple[Array, Array | None]], /) -> None: ...

    @property
    def is_rgb(self) -> bool: ...

    @is_rgb.setter
    def is_rgb(self, arg: bool, /) -> None: ...

    @property
    def has_alpha(self) -> bool: ...

    @has_alpha.setter
    def has_alpha(self, arg: bool, /) -> None: ...

    @property
    def are_channels(self) -> bool: ...

    @are_channels.setter
    def are_channels(self, arg: bool, /) -> None: ...

    @property
    def band_names(self) -> list[str]: ...

    @band_names.setter
    def band_names(self, arg: Sequence[str], /) -> None: ...

    @property
    def no_data(self) -> float | None: ...

    @no_data.setter
    def no_data(self, arg: float | None) -> None: ...

    @property
    def micrometres_per_unit(self) -> float: ...

    @micrometres_per_unit.setter
    def micrometres_per_unit(self, arg: float, /) -> None: ...

    @property
    def held_bytes(self) -> int: ...

    @held_bytes.setter
    def held_bytes(self, arg: int, /) -> None: ...

    @property
    def has_presence(self) -> bool: ...

    @has_presence.setter
    def has_presence(self, arg: bool, /) -> None: ...

class Settings:
    def choose(self, arg0: str | None, arg1: str) -> None: ...

    def use_device(self, arg: int, /) -> None: ...

    def report_to(self, arg: Callable[[float], None], /) -> None: ...

    def warn_to(self, arg: Callable[[str], None], /) -> None: ...

    @property
    def threads(self) -> int: ...

    @threads.setter
    def threads(self, arg: int, /) -> None: ...

    @property
    def tasks_at_once(self) -> int: ...

    @tasks_at_once.setter
    def tasks_at_once(self, arg: int, /) -> None: ...

    @property
    def memory(self) -> int: ...

    @memory.setter
    def memory(self, arg: int, /) -> None: ...

    @property
    def scratch(self) -> str: ...

    @scratch.setter
    def scratch(self, arg: str, /) -> None: ...

    @property
    def measures(self) -> bool: ...

    @measures.setter
    def measures(self, arg: bool, /) -> None: ...

    @property
    def sink_allocates(self) -> bool: ...

    @sink_allocates.setter
    def sink_allocates(self, arg: bool, /) -> None: ...

class Segmenter:
    @property
    def settings(self) -> Settings: ...

    @property
    def results(self) -> int: ...

    @property
    def has_alpha(self) -> bool: ...

    def keywords(self) -> list[Keyword]: ...

    def set_options(self, arg0: Mapping[str, None | bool | int | float | str | Sequence[float] | Sequence[str]], arg1: Sequence[str], /) -> None: ...

    def set_inputs(self, arg0: Source, arg1: Mapping[str, Source], /) -> None: ...

    def segment(self, arg: Callable[[int, int, int], Array], /) -> None: ...

    def table(self, result: int, /) -> dict[str, Any]: ...

class Division:
    @property
    def count(self) -> int: ...

    @property
    def needs_graph(self) -> bool: ...

    def seam_slices(self, arg: int, /) -> list[int]: ...

class Watershed(Segmenter):
    def __init__(self) -> None: ...

    def divide(self, arg0: int, arg1: Annotated[NDArray[numpy.uint64], dict(shape=(None,), order='C', device='cpu', writable=False)], /) -> Division: ...

class Slab:
    def __init__(self, arg0: Watershed, arg1: Division, arg2: int, arg3: Sequence[Annotated[NDArray[numpy.uint64], dict(shape=(None,), order='C', device='cpu', writable=False)]], /) -> None: ...

    def visit(self) -> tuple[list[NDArray[numpy.uint64]], int, NDArray[numpy.uint32], NDArray[numpy.uint8]]: ...

    def build_graph(self, arg: Annotated[NDArray[numpy.uint64], dict(shape=(None,), order='C', device='cpu', writable=False)], /) -> tuple[NDArray[numpy.uint64], NDArray[numpy.uint64], NDArray[numpy.uint64]]: ...

    def paint(self, arg0: Annotated[NDArray[numpy.uint64], dict(shape=(None,), order='C', device='cpu', writable=False)], arg1: Array, /) -> None: ...

class SlabJoiner:
    def __init__(self, arg0: Division, arg1: str, /) -> None: ...

    def add_faces(self, arg0: int, arg1: Annotated[NDArray[numpy.uint32], dict(shape=(None,), order='C', device='cpu', writable=False)], arg2: Annotated[NDArray[numpy.uint8], dict(shape=(None,), order='C', device='cpu', writable=False)], /) -> None: ...

    def basins(self, arg: int, /) -> NDArray[numpy.uint64]: ...

    def add_graph(self, arg0: Annotated[NDArray[numpy.uint64], dict(shape=(None,), order='C', device='cpu', writable=False)], arg1: Annotated[NDArray[numpy.uint64], dict(shape=(None,), order='C', device='cpu', writable=False)], arg2: Annotated[NDArray[numpy.uint64], dict(shape=(None,), order='C', device='cpu', writable=False)], /) -> None: ...

    def choose(self, arg: Watershed, /) -> None: ...

    def labels(self, arg: int, /) -> NDArray[numpy.uint64]: ...

class JoinedNuclei:
    @property
    def count(self) -> int: ...

    def table(self) -> dict[str, Any]: ...

    def records_around(self, arg0: int, arg1: int, /) -> tuple[NDArray[numpy.uint8], int]: ...

class Nuclei(Segmenter):
    def __init__(self) -> None: ...

    def keep_checkpoint(self, arg: str, /) -> None: ...

    def survey(self) -> tuple[NDArray[numpy.uint8], int]: ...

    def tile(self, arg0: Annotated[NDArray[numpy.uint8], dict(shape=(None,), order='C', device='cpu', writable=False)], arg1: int, /) -> NDArray[numpy.uint8]: ...

    def join(self, arg0: Annotated[NDArray[numpy.uint8], dict(shape=(None,), order='C', device='cpu', writable=False)], arg1: Callable[[], Annotated[NDArray[numpy.uint8], dict(shape=(None,), order='C', device='cpu', writable=False)]], /) -> JoinedNuclei: ...

    def paint_records(self, arg0: Annotated[NDArray[numpy.uint8], dict(shape=(None,), order='C', device='cpu', writable=False)], arg1: Annotated[NDArray[numpy.uint8], dict(shape=(None,), order='C', device='cpu', writable=False)], arg2: int, arg3: Sequence[int], arg4: Array, /) -> None: ...

class RegionGrowing(Segmenter):
    def __init__(self) -> None: ...

class RayTracing(Segmenter):
    def __init__(self) -> None: ...

class WatershedKeywords(typing.TypedDict, total=False):
    sigma: float | None
    relief: bool | None
    split_objects: bool | None
    level: float | None
    min_size: int | None
    regions: int | None
    markers: typing.Any | None
    lines: bool | None
    slope: bool | None
    fully_connected: bool | None
    channel: int | str | Sequence[int | str] | None
    no_data: float | None
    no_data_in: str | None
    no_alpha: bool | None
    rgb: bool | None
    rgba: bool | None
class NucleiKeywords(typing.TypedDict, total=False):
    mpp: float | None
    stain: str | None
    sensitivity: float | None
    min_radius: float | None
    max_radius: float | None
    energy: str | None
    probability: typing.Any | None
    seed: int | None
    channel: int | str | Sequence[int | str] | None
    no_data: float | None
    no_data_in: str | None
    no_alpha: bool | None
    rgb: bool | None
    rgba: bool | None
class RegionGrowingKeywords(typing.TypedDict, total=False):
    shape: float | None
    compactness: float | None
    band_weights: float | Sequence[float] | None
    shape_features: str | None
    rule: str | None
    min_size: int | None
    segments: typing.Any | None
    zones: typing.Any | None
    channel: int | str | Sequence[int | str] | None
    no_data: float | None
    no_data_in: str | None
    no_alpha: bool | None
    rgb: bool | None
    rgba: bool | None
class RayTracingKeywords(typing.TypedDict, total=False):
    seed_spacing: int | None
    sensitivity: float | None
    sparse: bool | None
    unvisited: int | None
    no_merge: bool | None
    link_limit: int | None
    min_size: int | None
    kind: str | None
    edges: typing.Any | None
    intrinsics: float | Sequence[float] | None
    depth_scale: float | None
    depth: typing.Any | None
    depth_noise: float | None
    noise: float | None
    edge_threshold: float | None
    link_threshold: float | None
    channel: int | str | Sequence[int | str] | None
    no_data: float | None
    no_data_in: str | None
    no_alpha: bool | None
    rgb: bool | None
    rgba: bool | None
