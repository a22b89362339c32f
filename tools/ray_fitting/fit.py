# SPDX-License-Identifier: Apache-2.0
"""Fits the constants of ray tracing to images with true segmentations. See docs/internals/ray-fitting.md."""

import argparse
import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from known_images import Example, cells, covering, made_up, read_folder, with_edge_maps
from search import Point, evolve
from tracer import Tracer, read_constants, with_constants

ROOT = Path(__file__).resolve().parents[2]

# The constants that each kind of fit moves. The others are units, or belong to depth or to superpixels.
FITTED = {
    "images": """ChromaWeight NoiseFloor NoiseShare TextureShare EdgeLimit DeviationLimit AccumulationLimit LinkLimit
        ClashLimit ReachLimit FirstGrowthLimit LastGrowthLimit FluxDelay MergeBias NoiseWeight BorderWeight
        ContrastWeight DifferenceWeight SizeWeight TextureWeight SpreadWeight ContactWeight PaletteWeight PaletteFloor
        PaletteFrequency ContrastUpdate InequalityWeight InnerShare BorderFloor TextureDifference SpreadDifference
        FirstChannelShare LargestCells MostTexture ScoreStep""",
    "edges": """MapValueShare MapSeedShare MapBorderShare MapBorderNoise MapCalmerShare MapRougherShare MapScoreScale
        MapSizeWeight MapLargestCells MapContactWeight MapValuesBias MapContrastWeight MapDifferenceWeight
        MapPaletteWeight MapValuesReach""",
}
# The engine relies on these bounds: features must fit in 16 bits, and a share cannot be more than the whole.
LARGEST = {"ChromaWeight": 4.0, "ContrastUpdate": 1.0}
MADE_UP_WEIGHT = 0.25


def moved(start: dict[str, float], point: Point) -> dict[str, float]:
    """The constants at a point of the search, to three digits. A bias is shifted, and any other is multiplied."""
    constants = {}
    for (name, value), move in zip(start.items(), point, strict=True):
        value = value + move if name.endswith("Bias") else value * np.exp(move)
        constants[name] = float(f"{min(value, LARGEST.get(name, np.inf)):.3g}")
    return constants


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("kind", choices=FITTED, help="fit the constants for images, or those for edge maps")
    parser.add_argument("folder", type=Path, help="NAME.jpg or NAME.png, each with label images NAME_gt*.png")
    parser.add_argument("output", type=Path, help="the header to write")
    parser.add_argument("--start", type=Path, default=ROOT / "cuda/ray_tracing/constants.h", help="the first values")
    parser.add_argument("--library", type=Path, default=ROOT / "build/lib/libray_fitting.so", help="the tracer")
    parser.add_argument("--generations", type=int, default=30, help="the rounds of the search")
    parser.add_argument("--population", type=int, default=16, help="the trials in a generation")
    parser.add_argument("--step", type=float, default=0.15, help="about the share by which a trial moves a constant")
    parser.add_argument("--restraint", type=float, default=0.01, help="the cost of the mean square of the moves")
    parser.add_argument("--hold-out", type=int, default=4, metavar="N", help="only score every Nth image; 0 for none")
    parser.add_argument("--seed", type=int, default=0, help="for the random numbers")
    parser.add_argument("--threads", type=int, default=os.cpu_count(), help="the images that are traced at once")
    arguments = parser.parse_args()
    if arguments.population < 2 or arguments.generations < 0 or arguments.step <= 0 or arguments.threads < 1:
        parser.error("the population must be at least 2, the step and threads positive, and generations not negative")
    if arguments.hold_out < 0 or arguments.hold_out == 1:
        parser.error("--hold-out must be 0, or at least 2")
    if not arguments.library.is_file():
        parser.error(f"there is no {arguments.library}; run `tools/dev build ray_fitting`")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    rng = np.random.default_rng(arguments.seed)
    try:
        images = read_folder(arguments.folder)
        header = arguments.start.read_text()
    except (OSError, ValueError) as error:
        raise SystemExit(str(error)) from None
    is_held = [arguments.hold_out > 0 and (number + 1) % arguments.hold_out == 0 for number in range(len(images))]
    sets = {
        "fitted": [image for image, held in zip(images, is_held, strict=True) if not held],
        "made up": made_up(rng),
        "held out": list(itertools.compress(images, is_held)),
    }
    if arguments.kind == "edges":
        sets["made up"] = sets["made up"][6:] + cells(rng)
        sets = {name: with_edge_maps(examples, rng) for name, examples in sets.items()}

    tracer = Tracer(arguments.library)
    constants = read_constants(header)
    tracer.set(constants)
    start = {name: constants[name] for name in FITTED[arguments.kind].split()}

    with ThreadPoolExecutor(arguments.threads) as pool:

        def mean_covering(examples: list[Example]) -> float:
            return float(np.mean(list(pool.map(lambda one: covering(tracer.trace(one), one.truths), examples))))

        def score(point: Point) -> float:
            tracer.set(moved(start, point))
            penalty = float(arguments.restraint * np.mean(point**2))
            return mean_covering(sets["fitted"]) + MADE_UP_WEIGHT * mean_covering(sets["made up"]) - penalty

        # The header is written after each generation, so the search can be stopped at any time.
        centres = evolve(score, len(start), arguments.step, arguments.population, rng)
        for generation in range(arguments.generations + 1):
            fitted = moved(start, next(centres)) if generation > 0 else start
            tracer.set(fitted)
            arguments.output.write_text(with_constants(header, fitted))
            scores = (f"{name} {mean_covering(examples):.4f}" for name, examples in sets.items() if examples)
            print(f"generation {generation}:", ", ".join(scores), flush=True)


if __name__ == "__main__":
    main()
