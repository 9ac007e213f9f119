"""How often `--model terms` lists an interaction that a table does not have, and how often it finds one that it has.

    python benchmarks/interactions.py [--runs 100] [CASE...]

Each case draws a table and names the sets of columns that truly interact. A run is false if it lists any other set,
and it has found the truth if it lists the largest true set.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

NUCLET = Path(__file__).parent.parent / "target" / "release" / "nuclet"


@dataclass
class Drawn:
    inputs: np.ndarray
    target: np.ndarray
    truth: tuple[tuple[int, ...], ...] = ()
    covariate: np.ndarray | None = None


CASES: dict[str, Callable[[Generator], Drawn]] = {}


def case(draw: Callable[[Generator], Drawn]) -> Callable[[Generator], Drawn]:
    CASES[draw.__name__.replace("_", "-")] = draw
    return draw


def related(random: Generator, rows: int, columns: int = 5, correlation: float = 0.7) -> np.ndarray:
    own, shared = random.normal(size=(rows, columns)), random.normal(size=(rows, 1))
    return np.sqrt(1 - correlation) * own + np.sqrt(correlation) * shared


def coin(random: Generator, odds: np.ndarray) -> np.ndarray:
    return (random.logistic(size=len(odds)) < odds).astype(int)


def noise(random: Generator, mean: np.ndarray, deviation: float = 1) -> np.ndarray:
    return mean + deviation * random.normal(size=len(mean))


def gapped(random: Generator, inputs: np.ndarray, share: float) -> np.ndarray:
    return np.where(random.random(inputs.shape) < share, np.nan, inputs)


def strata(random: Generator, rows: int, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Levels of a few rows each, genotypes whose frequencies differ by level, and an outcome that does too."""
    level = random.permutation(rows) // size
    lean = random.normal(size=rows)[level]
    return level, random.binomial(2, 1 / (1 + np.exp(1 - lean[:, None])), (rows, 10)), lean**2 - 1


@case
def skewed_inputs(random: Generator) -> Drawn:
    x = np.exp(1.5 * related(random, 2000))
    return Drawn(x, noise(random, np.log(x[:, 0]) + np.sqrt(x[:, 1]) + 0.2 * x[:, 2], 0.3))


@case
def skewed_inputs_classes(random: Generator) -> Drawn:
    x = np.exp(1.5 * related(random, 4000))
    return Drawn(x, coin(random, np.log(x[:, 0]) + 0.5 * x[:, 1] - 2))


@case
def skewed_uneven_noise(random: Generator) -> Drawn:
    x = np.c_[random.random((1000, 4)) < 0.15, related(random, 1000, 3)]
    return Drawn(x, (1 + 3 * x[:, 0] + 3 * x[:, 1] + np.exp(x[:, 4])) * random.lognormal(0, 1, 1000))


@case
def counts(random: Generator) -> Drawn:
    x = random.binomial(2, 0.15, (1500, 20))
    return Drawn(x, random.poisson(0.05 + x[:, 0] + 2 * x[:, 1]) + 0.5)


@case
def steps_and_waves(random: Generator) -> Drawn:
    x = related(random, 20_000, correlation=0.85)
    return Drawn(x, noise(random, 2 * (x[:, 0] > 0.37) + np.sin(4 * x[:, 1]) + np.abs(x[:, 2]), 0.1))


@case
def nearly_equal_columns(random: Generator) -> Drawn:
    x = related(random, 2000, correlation=0.3)
    x[:, 1] = x[:, 0] + 0.003 * x[:, 1]
    return Drawn(x, noise(random, np.sin(3 * x[:, 0]) + x[:, 2] ** 2, 0.3))


@case
def time_season_and_weekday(random: Generator) -> Drawn:
    days = random.integers(0, 1100, 1500)
    mean = days / 300 + 4 * np.cos(days / 58.1) + 3 * (days % 7 == 5)
    return Drawn(np.c_[days, days % 365, days % 7, random.normal(size=1500)], noise(random, mean, 0.5))


@case
def no_noise(random: Generator) -> Drawn:
    x = np.c_[related(random, 3000, 3), random.integers(0, 3, (3000, 3))]
    return Drawn(x, 1000 + np.tanh(2 * x[:, 0]) + x[:, 1] ** 2 + 0.1 * x[:, 3] + 0.7 * x[:, 4])


@case
def no_noise_classes(random: Generator) -> Drawn:
    x = related(random, 3000, correlation=0.3)
    return Drawn(x, (x[:, 0] + x[:, 1] ** 2 - x[:, 2] > 1).astype(int))


@case
def threshold_of_a_noisy_sum(random: Generator) -> Drawn:
    x = np.c_[related(random, 2000, 4, 0.3), random.random((2000, 4)) < 0.3]
    return Drawn(x, (noise(random, x[:, :2].sum(1) + x[:, 4:6].sum(1)) > 1).astype(int))


@case
def one_percent_flipped(random: Generator) -> Drawn:
    x = np.c_[related(random, 2000, 4, 0.3), random.random((2000, 4)) < 0.3]
    return Drawn(x, coin(random, 3 * x[:, :2].sum(1) + 2 * x[:, 4:6].sum(1) - 1) ^ (random.random(2000) < 0.01))


@case
def three_bands_of_a_noisy_sum(random: Generator) -> Drawn:
    x = np.c_[related(random, 2000, 4, 0.3), random.random((2000, 4)) < 0.3]
    return Drawn(x, np.digitize(noise(random, x[:, :2].sum(1) + x[:, 4]), [-0.5, 1]))


@case
def derived_column(random: Generator) -> Drawn:
    x = 3 + related(random, 2000, correlation=0.3)
    x[:, 2] = x[:, 0] * x[:, 1]
    return Drawn(x, noise(random, np.log(np.abs(x[:, 2]) + 1), 0.2))


@case
def rare_levels(random: Generator) -> Drawn:
    x = np.minimum(np.exp(1.2 * related(random, 2000, 6, 0.5)).astype(int), 59)
    return Drawn(
        np.char.add("k", x.astype(str)), coin(random, random.normal(size=(60, 6))[x, range(6)][:, :3].sum(1) - 1)
    )


@case
def rare_class(random: Generator) -> Drawn:
    x = random.binomial(2, random.uniform(0.02, 0.3, 40), (3000, 40))
    return Drawn(x, coin(random, x[:, :3].sum(1) - 5.5))


@case
def missing_cells(random: Generator) -> Drawn:
    x = related(random, 4000)
    return Drawn(gapped(random, x, 0.15), noise(random, x[:, :3].sum(1), 0.5))


@case
def missing_cells_classes(random: Generator) -> Drawn:
    x = (related(random, 4000) > 0.5).astype(float)
    return Drawn(gapped(random, x, 0.15), coin(random, 2 * x[:, :3].sum(1) - 2))


@case
def few_missing_cells(random: Generator) -> Drawn:
    x = related(random, 20_000)
    return Drawn(gapped(random, x, 0.008), noise(random, x[:, :2].sum(1), 0.1))


@case
def forty_rows(random: Generator) -> Drawn:
    x = related(random, 40)
    return Drawn(x, noise(random, x[:, 0] + np.exp(x[:, 1]), 0.1))


@case
def small_classes(random: Generator) -> Drawn:
    x = np.c_[related(random, 150, 4), random.integers(0, 2, (150, 4))]
    return Drawn(x, coin(random, 2 * x[:, 0] + 2 * x[:, 4] + 2 * x[:, 5] - 2))


@case
def three_classes(random: Generator) -> Drawn:
    x = np.c_[related(random, 5000, 3, 0.3), random.integers(0, 2, (5000, 3))]
    scores = np.c_[2 * x[:, 0] + 2 * x[:, 3], 2 * x[:, 1] - 3 * x[:, 4], 1 - x[:, 2] ** 2]
    return Drawn(x, (scores + random.gumbel(size=scores.shape)).argmax(1))


@case
def many_main_effects(random: Generator) -> Drawn:
    x = (related(random, 3000, 150, 0.2) > 0.5).astype(int)
    return Drawn(x, coin(random, (x - x.mean()) @ random.normal(0, 0.5, 150)))


@case
def level_for_four_rows(random: Generator) -> Drawn:
    level, x, lean = strata(random, 2000, 4)
    return Drawn(x, noise(random, lean + x[:, 0] + x[:, 1]), covariate=np.char.add("f", level.astype(str)))


@case
def level_for_three_rows_classes(random: Generator) -> Drawn:
    level, x, lean = strata(random, 6000, 3)
    return Drawn(x, coin(random, lean + x[:, 0] + x[:, 1] - 1), covariate=np.char.add("f", level.astype(str)))


@case
def numbered_levels(random: Generator) -> Drawn:
    level, x, lean = strata(random, 2000, 10)
    return Drawn(x, noise(random, lean + x[:, 0]), covariate=level)


@case
def curved_covariate(random: Generator) -> Drawn:
    x = related(random, 3000, 6)
    return Drawn(x[:, :5], noise(random, x[:, 5] ** 2, 0.5), covariate=x[:, 5])


@case
def oversampled_class(random: Generator) -> Drawn:
    x, y = random.integers(0, 2, (1000, 30)), (random.random(1000) < 0.05).astype(int)
    rows = np.r_[np.arange(1000), random.choice(np.flatnonzero(y), 900)]
    return Drawn(x[rows], y[rows])


@case
def repeated_measurements(random: Generator) -> Drawn:
    subject = np.arange(1500) // 10
    return Drawn(random.normal(size=(150, 5))[subject], noise(random, random.normal(size=150)[subject], 0.5))


@case
def smooth_pair_only(random: Generator) -> Drawn:
    x = related(random, 5000)
    return Drawn(x, noise(random, np.maximum(x[:, 0], x[:, 1]) + np.sin(2 * x[:, 0]) * x[:, 1], 0.3), ((0, 1),))


@case
def two_pairs_no_triple(random: Generator) -> Drawn:
    x = np.digitize(related(random, 5000, 6, 0.5), [0, 1])
    return Drawn(x, coin(random, (x[:, 0] > 0) * (x[:, 1] > 0) * 2 - x[:, 1] * x[:, 2] * 0.7), ((0, 1), (1, 2)))


@case
def number_by_flag(random: Generator) -> Drawn:
    x = np.c_[random.random(2000) < 0.3, related(random, 2000, 8, 0.3)]
    return Drawn(x, coin(random, x[:, 1] * (0.3 + x[:, 0])), ((0, 1),))


@case
def pair_in_three_classes(random: Generator) -> Drawn:
    x = random.integers(0, 2, (3000, 10))
    scores = np.c_[x[:, 2], x[:, 3], 1.5 * x[:, 0] * x[:, 1]]
    return Drawn(x, (scores + random.gumbel(size=scores.shape)).argmax(1), ((0, 1),))


@case
def pair_within_levels(random: Generator) -> Drawn:
    level, x, lean = strata(random, 3000, 4)
    target = coin(random, lean + 0.8 * (x[:, 0] - 1) * (x[:, 1] - 1))
    return Drawn(x, target, ((0, 1),), np.char.add("f", level.astype(str)))


@case
def product_of_three_numbers(random: Generator) -> Drawn:
    x = random.normal(size=(2000, 10))
    return Drawn(gapped(random, x, 0.05), noise(random, x[:, 3] + 0.4 * x[:, :3].prod(1)), ((0, 1, 2),))


def listed(drawn: Drawn, scratch: Path, kind: str) -> set[frozenset[int]]:
    table, options = pd.DataFrame(drawn.inputs).add_prefix("x"), ["--model", kind]
    if drawn.covariate is not None:
        table, options = table.assign(covariate=drawn.covariate), [*options, "--covariates", "covariate"]
    table.assign(target=drawn.target).to_csv(scratch / "table.csv", index=False)
    model = scratch / "model.nuclet"
    subprocess.run([NUCLET, "train", scratch / "table.csv", "-o", model, *options], check=True, capture_output=True)
    terms = json.loads(subprocess.check_output([NUCLET, "explain", model, "--json"]))["terms"]
    return {frozenset(int(name[1:]) for name in term["columns"]) for term in terms if len(term["columns"]) > 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--model", default="terms")
    arguments = parser.parse_args()
    print("| case | false runs | found |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.cases or CASES:
            false = found = 0
            for seed in range(arguments.first_seed, arguments.first_seed + arguments.runs):
                drawn = CASES[name](np.random.default_rng(seed))
                sets, truth = listed(drawn, Path(scratch), arguments.model), set(map(frozenset, drawn.truth))
                # A product of numbers holds no lower interaction, but its parts' columns do interact.
                false += any(not any(one <= true for true in truth) for one in sets)
                found += bool(truth) and truth <= sets
            print(f"| {name} | {false}/{arguments.runs} | {f'{found}/{arguments.runs}' if truth else ''} |", flush=True)


if __name__ == "__main__":
    main()
