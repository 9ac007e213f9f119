"""Table models beside LightGBM, logistic regression, an MLP and MultiSURF.

    python benchmarks/tables.py DATA/tables [SECTION...]

Each section prints one Markdown table. nuclet runs with default settings unless a row says otherwise, and its times are
those of the whole process, reading included.
"""

import argparse
import csv
import io
import json
import math
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import datasets
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NUCLET = Path(__file__).parent.parent / "target" / "release" / "nuclet"


@dataclass(frozen=True)
class Case:
    """Uniform bits, and the sign of a sum of products with a share of the labels flipped."""

    columns: int
    orders: tuple[int, ...]
    flips: float
    rows: int
    budget: str = "1"

    def __str__(self) -> str:
        return f"{self.columns} | {', '.join(map(str, self.orders))} | {self.flips:.0%} | {self.rows}"

    def draw(self, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, set[frozenset[str]]]:
        """Noisy training rows, clean test rows, and the planted terms."""
        random = np.random.default_rng([seed, self.columns, *self.orders])
        terms = np.split(random.permutation(self.columns), np.cumsum(self.orders))[:-1]
        bits = random.integers(0, 2, (self.rows + 2000, self.columns))
        total = sum(random.choice([-1, 1]) * np.prod(2 * bits[:, term] - 1, axis=1) for term in terms)
        flipped = (random.random(len(bits)) < self.flips) & (np.arange(len(bits)) < self.rows)
        table = frame(bits, (total > 0) ^ flipped)
        return table[: self.rows], table[self.rows :], {frozenset(f"x{column}" for column in term) for term in terms}


HEADLINE = [
    Case(100, (4,), 0.1, 1000),
    Case(1000, (3,), 0.1, 1000),
    Case(1000, (20,), 0.0, 1200),
    Case(50, (6,), 0.05, 1000),
    Case(200, (1, 2, 3, 3, 4), 0.1, 2000),
]
FURTHER = [
    Case(20, (2, 3, 4), 0.1, 2000),
    Case(100, (20,), 0.1, 1000),
    Case(100, (4,), 0.3, 4000),
    Case(1000, (4,), 0.1, 1000),
    Case(200, (6,), 0.1, 1000),
]
FRONTIER = [Case(1000, (4,), 0.1, 1000, "4"), Case(200, (6,), 0.1, 1000, "4"), Case(1000, (5,), 0.1, 2000, "10")]


class Bench:
    """Runs nuclet in a scratch folder."""

    def __init__(self, data: Path, scratch: Path, repeats: float) -> None:
        self.data, self.scratch, self.repeats = data, scratch, repeats
        self.model = scratch / "model.nuclet"
        self.seconds = self.megabytes = math.nan

    def runs(self, usual: int) -> range:
        return range(math.ceil(usual * self.repeats))

    def file(self, table: pd.DataFrame | Path) -> Path:
        if isinstance(table, Path):
            return table
        table.to_csv(self.scratch / "table.csv", index=False)
        return self.scratch / "table.csv"

    def train(self, table: pd.DataFrame | Path, *options: str) -> dict[str, Any]:
        """Returns the model's explanation, and keeps the time and the peak memory."""
        # A child of this process would start with this process's peak memory, so GNU time measures it.
        command = ["time", "--format=%M", NUCLET, "train", self.file(table), "-o", self.model, *options]
        start = time.perf_counter()
        messages = subprocess.run(command, check=True, capture_output=True, text=True).stderr
        self.seconds, self.megabytes = time.perf_counter() - start, int(messages.split()[-1]) * 1024 / 1e6
        return json.loads(subprocess.check_output([NUCLET, "explain", self.model, "--json"]))

    def predict(self, table: pd.DataFrame, *options: str) -> np.ndarray:
        """The values of a regressor or, with --probabilities, a column for each class."""
        text = subprocess.check_output([NUCLET, "predict", self.model, self.file(table), *options], text=True)
        header, *rows = csv.reader(io.StringIO(text))
        return np.array(
            [row[-table.target.nunique() :] if options else row[header.index("value")] for row in rows], float
        )

    def accuracy(self, table: pd.DataFrame) -> float:
        return float(np.mean(self.predict(table, "--probabilities").argmax(axis=1) == table.target))


def frame(inputs: np.ndarray, target: np.ndarray) -> pd.DataFrame:
    target = target.astype(int) if target.dtype == bool else target
    return pd.DataFrame(inputs).add_prefix("x").assign(target=target)


def inputs(table: pd.DataFrame) -> np.ndarray:
    return table.drop(columns="target").to_numpy(float)


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, sep="\t")
    return table.rename(columns={table.columns[-1]: "target"})


def named(explanation: dict[str, Any]) -> set[str]:
    return {column for term in explanation["terms"] for column in term["columns"]}


def heading(*titles: str) -> None:
    print("\n| " + " | ".join(titles) + " |\n" + "|---" * len(titles) + "|")


def line(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def lightgbm(kind: Any) -> list[Any]:
    """Its defaults, and a longer and finer run. The better one is reported."""
    return [
        kind(verbose=-1, n_jobs=1),
        kind(verbose=-1, n_jobs=1, n_estimators=500, learning_rate=0.05, min_child_samples=10),
    ]


def recover(bench: Bench, cases: Iterable[Case], seeds: range) -> None:
    heading("columns", "orders", "flipped", "rows", "budget", "exact", "median s", "longest s")
    for case in cases:
        exact, seconds = 0, []
        for seed in seeds:
            training, _, terms = case.draw(seed)
            explanation = bench.train(training, "--model", "terms", "--budget", case.budget)
            found = [term for term in explanation["terms"] if not term.get("follows_from")]
            exact += {frozenset(term["columns"]) for term in found} == terms
            seconds.append(bench.seconds)
        line(case, case.budget, f"{exact}/{len(seeds)}", f"{np.median(seconds):.2f}", f"{max(seconds):.2f}")


def planted(bench: Bench) -> None:
    recover(bench, HEADLINE, bench.runs(20))


def further(bench: Bench) -> None:
    recover(bench, FURTHER, bench.runs(10))


def frontier(bench: Bench) -> None:
    recover(bench, FRONTIER, bench.runs(5))


def noise(bench: Bench) -> None:
    def linked(random: np.random.Generator) -> np.ndarray:
        return np.cumsum(random.normal(size=(1000, 20)), axis=1)

    def genotypes(random: np.random.Generator) -> np.ndarray:
        return random.binomial(2, random.uniform(0.05, 0.5, 20), (1000, 20))

    kinds: dict[str, Callable[[np.random.Generator], pd.DataFrame]] = {
        "100 bits, even classes": lambda random: frame(random.integers(0, 2, (1000, 100)), random.random(1000) < 0.5),
        "20 SNPs, 2% positives": lambda random: frame(genotypes(random), random.random(1000) < 0.02),
        "20 correlated numbers, even classes": lambda random: frame(linked(random), random.random(1000) < 0.5),
        "20 SNPs, log-normal outcome": lambda random: frame(genotypes(random), random.lognormal(0, 2, 1000)),
    }
    heading("1,000 rows of pure noise", "runs with no term")
    for index, (name, draw) in enumerate(kinds.items()):
        tables = (draw(np.random.default_rng([index, seed])) for seed in bench.runs(200))
        empty = [not bench.train(table, "--model", "terms")["terms"] for table in tables]
        line(name, f"{sum(empty)}/{len(empty)}")


def gametes(bench: Bench) -> None:
    heading("table", "causal SNPs named", "others named", "s", "causal SNPs in LightGBM's top")
    for path in sorted(path for path in bench.data.glob("*/*") if re.match("GAMETES|xor|3Class", path.name)):
        table = read(path)
        causal = {name for name in table.columns if re.match(r"(M\d)?P\d", name)}
        found = named(bench.train(path, "--model", "terms"))
        kind = LGBMRegressor if table.target.dtype == float else LGBMClassifier
        gains = kind(verbose=-1, n_jobs=1, importance_type="gain").fit(inputs(table), table.target).feature_importances_
        top = set(table.columns[np.argsort(-gains)[: len(causal)]])
        hits = [f"{len(chosen & causal)}/{len(causal)}" for chosen in (found, top)]
        line(path.name.split(".t")[0], hits[0], len(found - causal), f"{bench.seconds:.2f}", hits[1])


def multisurf(bench: Bench) -> None:
    from skrebate import MultiSURF

    path = next(bench.data.glob("pmlb/*1000atts*"))
    table = read(path)
    heading("1,000 SNPs by 1,600 rows", "SNPs named", "s")
    line("nuclet", ", ".join(sorted(named(bench.train(path, "--model", "terms")))), bench.seconds)
    start = time.perf_counter()
    top = MultiSURF(n_jobs=-1).fit(inputs(table), table.target.to_numpy()).top_features_[:2]
    line("MultiSURF, all cores, its top two", ", ".join(sorted(table.columns[top])), time.perf_counter() - start)


def wide(bench: Bench) -> None:
    random = np.random.default_rng(0)
    genotypes = random.binomial(2, random.uniform(0.05, 0.5, 10_000), (2000, 10_000))
    genotypes[:, [1234, 8765]] = random.binomial(2, 0.5, (2000, 2))
    risk = np.where((genotypes[:, 1234] == 1) ^ (genotypes[:, 8765] == 1), 0.65, 0.35)
    explanation = bench.train(frame(genotypes, random.random(2000) < risk), "--model", "terms")
    heading("10,000 SNPs by 2,000 rows; x1234 and x8765 interact", "orders covered", "s", "peak MB")
    line(
        ", ".join(sorted(named(explanation))),
        explanation["search"]["exhaustive_order"],
        bench.seconds,
        round(bench.megabytes),
    )


def tall(bench: Bench) -> None:
    random = np.random.default_rng(0)
    x = random.standard_normal((1_020_000, 100), np.float32)
    odds = x[:, :10].sum(axis=1) / 2 + np.abs(x[:, 10]) - 0.8 + 2 * np.sign(x[:, 20] * x[:, 21] * x[:, 22])
    table = frame(x, random.logistic(size=len(x)) < odds)
    training, test = pl.from_pandas(table[:1_000_000]), table[1_000_000:]
    training.write_csv(bench.scratch / "tall.csv")
    training.write_parquet(bench.scratch / "tall.parquet")
    heading("1,000,000 rows by 100 columns, 400 MB as float32", "accuracy", "s", "peak MB")
    for ending, kind in [("csv", "auto"), ("parquet", "auto"), ("parquet", "terms")]:
        bench.train(bench.scratch / f"tall.{ending}", "--model", kind)
        line(f"{kind}, from {ending}", bench.accuracy(test), f"{bench.seconds:.1f}", round(bench.megabytes))
    start = time.perf_counter()
    peer = LGBMClassifier(verbose=-1).fit(x[:1_000_000], table.target[:1_000_000])
    line(
        "LightGBM's defaults, from memory",
        peer.score(inputs(test), test.target),
        f"{time.perf_counter() - start:.1f}",
        "",
    )


def general(bench: Bench) -> None:
    loaders = {"breast cancer": datasets.load_breast_cancer, "wine": datasets.load_wine, "digits": datasets.load_digits}
    tables = {name: frame(*load(return_X_y=True)) for name, load in loaders.items()}
    tables |= {f"MONK {n}": read(bench.data / f"pmlb/monk{n}.tsv.gz").drop_duplicates() for n in (1, 2, 3)}
    tables["20-bit multiplexer"] = read(next(bench.data.glob("multiplexer/20_bit*")))
    heading("table", "auto", "LightGBM", "logistic", "auto's log loss", "LightGBM's", "logistic's", "auto, s a fit")
    for name, table in tables.items():
        # On a small table one row is half a point, so the folds are drawn several times.
        shuffles = bench.runs(5 if len(table) < 1000 else 1)
        encoder = OneHotEncoder() if name.startswith("MONK") else StandardScaler()
        logistic = [make_pipeline(encoder, LogisticRegression(C=c, max_iter=2000)) for c in (0.1, 1, 10)]
        x, y = inputs(table), table.target.to_numpy()
        folds = [fold for seed in shuffles for fold in StratifiedKFold(5, shuffle=True, random_state=seed).split(x, y)]
        truth, ours, seconds = np.concatenate([y[test] for _, test in folds]), [], []
        for training, test in folds:
            bench.train(table.iloc[training])
            ours.append(bench.predict(table.iloc[test], "--probabilities"))
            seconds.append(bench.seconds)
        results = [[np.concatenate([chances / chances.sum(axis=1, keepdims=True) for chances in ours])]]
        for peers in (lightgbm(LGBMClassifier), logistic):
            fits = [[peer.fit(x[rows], y[rows]).predict_proba(x[test]) for rows, test in folds] for peer in peers]
            results.append([np.concatenate(chances) for chances in fits])
        accuracies = [max(float(np.mean(chances.argmax(axis=1) == truth)) for chances in found) for found in results]
        losses = [min(float(log_loss(truth, chances)) for chances in found) for found in results]
        line(name, *accuracies, *losses, f"{np.mean(seconds):.2f}")


def hidden(bench: Bench) -> None:
    heading("columns", "orders", "flipped", "rows", "auto", "LightGBM", "logistic", "MLP", "auto, s a fit")
    for case in HEADLINE:
        scores = []
        for seed in bench.runs(2):
            training, test, _ = case.draw(seed)
            bench.train(training)
            families = [
                lightgbm(LGBMClassifier),
                [LogisticRegression(C=c) for c in (0.01, 1)],
                [MLPClassifier(random_state=0)],
            ]
            x, x_test = 2 * inputs(training) - 1, 2 * inputs(test) - 1
            best = [
                max(peer.fit(x, training.target).score(x_test, test.target) for peer in peers) for peers in families
            ]
            scores.append([bench.accuracy(test), *best, bench.seconds])
        line(case, *np.mean(scores, axis=0))


def poelwijk(bench: Bench) -> None:
    table = read(bench.data / "poelwijk2019.tsv")[[f"m{site}" for site in range(1, 14)] + ["target"]]
    scores: dict[str, list[float]] = {}
    for training, test in KFold(5, shuffle=True, random_state=0).split(table):
        training, test = table.iloc[training], table.iloc[test]
        for kind in ["auto", "terms", "implicit"]:
            bench.train(training, "--model", kind)
            scores.setdefault(kind, []).append(r2_score(test.target, bench.predict(test)))
        peers = zip(
            ["LightGBM, defaults", "LightGBM, 500 trees", "ridge"], [*lightgbm(LGBMRegressor), RidgeCV()], strict=True
        )
        for name, peer in peers:
            scores.setdefault(name, []).append(
                peer.fit(inputs(training), training.target).score(inputs(test), test.target)
            )
    heading(*scores)
    line(*(float(np.mean(folds)) for folds in scores.values()))
    terms = bench.train(table, "--model", "terms")["terms"]
    orders = np.bincount([len(term["columns"]) for term in terms])[1:]
    heading(f"strongest of {len(terms)} terms ({', '.join(map(str, orders))} of orders 1 and up)", "weight", "log10 p")
    for term in terms[:10]:
        line(" × ".join(term["columns"]), term["weight"], round(term["log10_p_value"]))


def validation(bench: Bench) -> None:
    odds: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "noise": lambda x: 0 * x[0],
        "a sum": lambda x: x[0] + x[1] + x[2],
        "curves": lambda x: x[0] ** 2 - 1 + np.sin(2 * x[1]),
        "a product": lambda x: 1.2 * x[0] * x[1] + x[2],
        "an XOR": lambda x: 2.0 * ((x[0] > 0) ^ (x[1] > 0.3)) - 1,
    }
    heading("rows", *odds)
    for rows in (100, 400, 1500):
        cells = []
        for draw in odds.values():
            excess, held = [], 0
            for seed in bench.runs(20):
                random = np.random.default_rng([rows, seed])
                x = random.normal(size=(rows + 4000, 12))
                table = frame(x, random.logistic(size=len(x)) < draw(x.T))
                printed, fresh = bench.train(table[:rows])["summary"]["validation"], bench.accuracy(table[rows:])
                excess.append(printed["score"] - fresh)
                held += printed["interval"][0] <= fresh <= printed["interval"][1]
            cells.append(f"{100 * np.mean(excess):+.1f}; {held}/{len(excess)}")
        line(rows, *cells)


def sure(bench: Bench) -> None:
    heading("table", "change", "accuracy", "sure", "right when sure", "by confidence alone: sure", "right")
    for name, load in {"breast cancer": datasets.load_breast_cancer, "digits": datasets.load_digits}.items():
        table = frame(*load(return_X_y=True)).sample(frac=1, random_state=0)
        training, test = table[: len(table) // 2], table[len(table) // 2 :]
        threshold, x = bench.train(training)["threshold"], inputs(test)
        is_hit = np.random.default_rng(0).random(x.shape) < 0.2
        changes = {
            "none": x,
            "a fifth of the cells empty": np.where(is_hit, np.nan, x),
            "a fifth of the cells 1,000 times too large": np.where(is_hit, 1000 * x, x),
            "columns shuffled": np.random.default_rng(0).permutation(x, axis=1),
        }
        for change, cells in changes.items():
            command = [NUCLET, "predict", bench.model, bench.file(frame(cells, test.target.to_numpy()))]
            rows = pd.read_csv(io.BytesIO(subprocess.run(command, check=True, capture_output=True).stdout))
            right = rows.label == test.target.to_numpy()
            shares = [(kept.mean(), right[kept].mean()) for kept in (rows.sure, rows.confidence >= threshold)]
            line(name, change, right.mean(), *shares[0], *shares[1])


SECTIONS = {
    section.__name__: section
    for section in [planted, further, frontier, noise, gametes, multisurf, wide, tall, general, hidden, poelwijk]
    + [validation, sure]
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of tables")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--repeats", type=float, default=1, help="multiplies the number of seeds")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sections or SECTIONS:
            SECTIONS[name](Bench(arguments.data, Path(scratch), arguments.repeats))


if __name__ == "__main__":
    main()
