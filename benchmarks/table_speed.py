"""The rows of speed.py for tables, beside LightGBM, scikit-learn and ONNX Runtime.

A training row shows each side's accuracy on fresh rows, since a faster fit that learns less is no rival.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import nuclet
import numpy as np
import polars as pl
from lightgbm import LGBMClassifier
from measuring import NUCLET, Row, Setting, in_python, least_seconds, process
from numpy.typing import NDArray
from prediction import onnx_batches
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

FRESH = 2000
PREDICTED = 100_000


@dataclass(frozen=True)
class Case:
    """The class is the product of the signs of `order` columns, with a tenth flipped; or, for 0, a smooth function."""

    model: str
    rows: int
    columns: int
    order: int

    def __str__(self) -> str:
        kind = f"bits, a term of order {self.order}" if self.order else "numbers, smooth"
        return f"{self.model}, {self.rows:,}x{self.columns:,} {kind}"

    def draw(self, rows: int, seed: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        random = np.random.default_rng(seed)
        x = random.standard_normal((rows, self.columns), np.float32)
        if self.order:
            return np.sign(x), ((x[:, : self.order].prod(axis=1) > 0) ^ (random.random(rows) < 0.1)).astype(int)
        return x, (x[:, :5].sum(axis=1) + 2 * x[:, 5] * x[:, 6] > random.logistic(size=rows)).astype(int)

    def estimator(self, threads: int) -> Any:
        if self.model == "higher-order":
            return nuclet.HigherOrderClassifier(n_jobs=threads)
        kind: Any = nuclet.NucleusClassifier if self.model in ("nucleus", "dbn") else nuclet.TermClassifier
        return kind(model=self.model, n_jobs=threads)


USUAL, TALL = Case("auto", 20_000, 30, 0), Case("auto", 200_000, 30, 0)
CASES = [
    Case("terms", 2000, 20, 3),
    Case("terms", 1000, 100, 4),
    Case("terms", 2000, 5000, 2),
    Case("implicit", 2000, 12, 3),
    Case("auto", 500, 10, 0),
    USUAL,
    TALL,
    *(Case(model, 5000, 30, 0) for model in ("nucleus", "dbn", "higher-order")),
]


def best_peer(case: Case, threads: int, ours: float) -> tuple[str, float | None]:
    """The first to come within a point of our accuracy or, if none does, the most accurate, which gets no ratio."""
    (x, y), fresh = case.draw(case.rows, 0), case.draw(FRESH, 1)
    is_small = case.rows * case.columns <= 150_000
    trees = (30, 100, 300, 1000) if is_small else (30, 100, 300)
    ladders: list[dict[str, Any]] = [
        {f"LightGBM, {count} trees": LGBMClassifier(n_estimators=count, n_jobs=threads, verbose=-1) for count in trees},
        {
            f"scikit-learn's MLP, {count} epochs": MLPClassifier(
                learning_rate_init=0.01, max_iter=count, random_state=0
            )
            for count in ((10, 30, 100) if is_small else (3, 10))
        },
    ]
    results = []
    for ladder in ladders:
        for name, peer in ladder.items():
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                seconds = least_seconds(partial(peer.fit, x, y), runs=1)
            results.append((peer.score(*fresh), seconds, name))
            if results[-1][0] > ours - 0.01:
                break
    equals = [result for result in results if result[0] > ours - 0.01]
    accuracy, seconds, name = min(equals, key=lambda result: result[1]) if equals else max(results)
    return (f"{name}: {accuracy:.0%}", seconds) if equals else (f"none as right; {name}: {accuracy:.0%}", None)


def rows(setting: Setting) -> Iterator[Row]:
    threads, commands = setting.threads, {}
    for case in CASES:
        trains, predicts = (setting.wants(work, str(case)) for work in ("train on a table", "predict a table"))
        if not (trains or predicts and case != TALL):
            continue
        (x, y), model = case.draw(case.rows, 0), case.estimator(threads)
        cost, accuracy = in_python(partial(model.fit, x, y), runs=1), model.score(*case.draw(FRESH, 1))
        if trains:
            peer, seconds = best_peer(case, threads, accuracy)
            aim = 10 if case.order else 2
            yield Row("train on a table", f"{case}: {accuracy:.0%}", "Python", cost, peer, seconds, aim)
        if trains and case in (USUAL, TALL):
            file = setting.file(f"{case}.csv", pl.DataFrame(x).with_columns(target=y).write_csv)
            commands[case] = process(NUCLET, "train", file, "-o", setting.work / "output", "--threads", threads, runs=1)
            tenfold = (
                ("itself, ten times over", 10 * commands[USUAL].seconds, 10 / 11)
                if {TALL, USUAL} <= commands.keys()
                else ()
            )
            yield Row("train on a table", f"{case}, from CSV", "command", commands[case], *tenfold)
        if predicts and case != TALL:
            x = case.draw(min(PREDICTED, 10_000_000 // case.columns), 2)[0]
            rival: tuple[Any, ...] = ()
            if case.model != "higher-order":
                model.export(graph := setting.work / "table.onnx")
                rival = (*onnx_batches(graph, x, threads, (256, 4096)), 1.5)
            name = f"{case}, {len(x):,} rows"
            yield Row("predict a table", name, "Python", in_python(partial(model.predict_proba, x)), *rival)
