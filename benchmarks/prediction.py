"""The rows of speed.py that predict pictures, beside ONNX Runtime on nuclet's own export.

Rust, Python and ONNX Runtime get the same float32 pictures in memory. The command reads their bytes from an NPY file
and writes its CSV. Models train for one epoch, since their speed does not depend on what they learned.
"""

import gzip
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import nuclet
import numpy as np
import onnxruntime
from measuring import NUCLET, RELEASE, Cost, Row, Setting, in_python, least_seconds, process, run
from numpy.typing import NDArray
from PIL import Image

BATCHES = (4, 16, 64, 256)
#: Pictures that are predicted one at a time.
SINGLES = 20
TRAINED_ON = 2000


@dataclass(frozen=True)
class Case:
    model: str
    options: str = ""
    size: tuple[int, int] = (28, 28)
    colour: bool = False
    count: int = 10_000
    classes: int = 10
    exports: bool = True

    def __str__(self) -> str:
        classes = f", {self.classes} classes" * (self.classes != 10)
        return f"{self.model}, {self.size[1]}x{self.size[0]}{' colour' * self.colour}{classes}"

    def examples(self, setting: Setting, count: int) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        """MNIST's training digits at this size, tinted if in colour."""
        digits, labels = (
            np.frombuffer(
                gzip.decompress((setting.data / "mnist" / f"train-{name}-ubyte.gz").read_bytes())[header:], "u1"
            )
            for name, header in [("images-idx3", 16), ("labels-idx1", 8)]
        )
        chosen = np.arange(count) % len(labels)
        pictures = digits.reshape(-1, 28, 28)[chosen]
        if self.size != (28, 28):
            pictures = np.array([Image.fromarray(digit).resize(self.size[::-1]) for digit in pictures])
        if self.colour:
            tints = np.random.default_rng(0).uniform(0.4, 1, (count, 1, 1, 3)).astype(np.float32)
            pictures = (pictures[..., None] * tints).astype(np.uint8)
        return pictures, labels[chosen] + 10 * (chosen % (self.classes // 10))

    def pictures(self, setting: Setting, count: int) -> Path:
        name = f"{count} {self.size} {self.colour}.npy"
        return setting.file(name, lambda path: np.save(path, self.examples(setting, count)[0]))

    def labelled(self, setting: Setting, count: int) -> Path:
        def write(path: Path) -> None:
            x, y = self.examples(setting, count)
            np.savez(path, x=x, y=y)

        return setting.file(f"{count} {self.size} {self.colour} {self.classes}.npz", write)

    def trained(self, setting: Setting) -> Path:
        def write(path: Path) -> None:
            run(NUCLET, "train", self.labelled(setting, TRAINED_ON), "--epochs", 1, *self.options.split(), "-o", path)

        return setting.file(f"{self}.nuclet", write)


DEFAULT, LENET = Case("default"), Case("LeNet", "--model lenet")
CASES = [
    DEFAULT,
    LENET,
    Case("nucleus", "--model nucleus"),
    Case("DBN", "--model dbn"),
    Case("higher-order", "--model higher-order", exports=False),
    Case("default", size=(96, 128), colour=True, count=2000),
    Case("default", size=(32, 32), count=5000, classes=500),
    Case("LeNet", "--model lenet", size=(64, 48), colour=True, count=5000),
    Case("any place and size", "--ignore position,size", size=(72, 72), count=4000),
    Case("any pose", "--ignore position,size,rotation", size=(72, 72), count=4000),
    Case("any angle, on backgrounds", "--ignore auto,rotation", count=1000),
    Case("any pose, on backgrounds", "--ignore auto,position,size,rotation", size=(72, 72), count=200),
]


def session(graph: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(graph, options)


def onnx_batches(graph: Path, inputs: NDArray[Any], threads: int, batches: tuple[int, ...]) -> tuple[str, float]:
    """Its best: each batch size, with the threads inside one call or each making calls of its own."""

    def seconds(batch: int, callers: int, count: int) -> float:
        predict = partial(session(graph, threads // callers).run, None)
        feeds = [{"input": inputs[start : min(count, start + batch)]} for start in range(0, count, batch)]
        shares = [feeds[caller::callers] for caller in range(callers)]
        with ThreadPoolExecutor(callers) as pool:
            return least_seconds(lambda: list(pool.map(lambda share: list(map(predict, share)), shares)), within=0.03)

    ways = [(batch, callers) for batch in batches for callers in {1, threads}]
    batch, callers = min(ways, key=lambda way: seconds(*way, len(inputs) // 5))
    return f"ONNX Runtime, batches of {batch}, {callers}x{threads // callers} threads", seconds(
        batch, callers, len(inputs)
    )


def onnx_singles(graph: Path, inputs: NDArray[Any], threads: int) -> tuple[str, float]:
    def seconds(threads: int) -> float:
        predict = partial(session(graph, threads).run, None)
        feeds = [{"input": inputs[index : index + 1]} for index in range(SINGLES)]
        return least_seconds(lambda: list(map(predict, feeds))) / SINGLES

    best, count = min((seconds(count), count) for count in {1, threads})
    return f"ONNX Runtime, {count} thread{'s' * (count > 1)}", best


def in_rust(model: Path, pictures: Path, threads: int, batch: int, count: int) -> Cost:
    """For one call. The peak includes the pictures."""
    output, megabytes = run(RELEASE / "examples" / "time_predict", model, pictures, threads, batch, count)
    return Cost(json.loads(output), megabytes)


def case_rows(setting: Setting, case: Case) -> Iterator[Row]:
    model, file, threads = case.trained(setting), case.pictures(setting, case.count), setting.threads
    estimator, graph = nuclet.load(model).set_params(n_jobs=threads), model.with_suffix(".onnx")
    pictures = np.load(file) / np.float32(255)
    planes = np.ascontiguousarray(pictures.transpose(0, 3, 1, 2) if case.colour else pictures[:, None])
    if case.exports:
        estimator.export(graph)

    if setting.wants(work := "predict one picture", str(case)):
        peer = (*onnx_singles(graph, planes, threads), 2.0) if case.exports else ()
        yield Row(work, str(case), "Rust", in_rust(model, file, threads, 1, SINGLES), *peer)
        singles = np.split(pictures[:SINGLES], SINGLES)
        seconds, megabytes = in_python(lambda: list(map(estimator.predict_proba, singles)))
        yield Row(work, str(case), "Python", Cost(seconds / SINGLES, megabytes), *peer)

    if setting.wants(work := "predict a batch", str(case)):
        name = f"{case}, {case.count:,} pictures"
        peer = onnx_batches(graph, planes, threads, BATCHES) if case.exports else ("", None)
        rust = in_rust(model, file, threads, case.count, case.count)
        yield Row(work, name, "Rust", rust, *peer, 1.5)
        yield Row(work, name, "Python", in_python(partial(estimator.predict_proba, pictures)), *peer, 1.5)
        command = process(NUCLET, "predict", model, file, "--threads", threads)
        yield Row(work, name, "command", command, *peer, 1.3)
        if case in (DEFAULT, LENET):
            alone = in_rust(model, file, 1, case.count, case.count).seconds
            yield Row(work, name, "Rust", rust, "itself on one thread", alone, 0.85 * threads)
            more = process(NUCLET, "predict", model, case.pictures(setting, 10 * case.count), "--threads", threads)
            name = f"{case}, {10 * case.count:,} pictures"
            yield Row(work, name, "command", more, "itself, ten times over", 10 * command.seconds, 10 / 11)


def beside_lenet(setting: Setting) -> Iterator[Row]:
    """The plain-background pose model, against the usual small network on the same digits."""
    case = Case("any pose", "--ignore position,size,rotation")
    if setting.wants(work := "predict a batch", f"{case}, beside LeNet"):
        file, graph = case.pictures(setting, case.count), setting.work / "lenet.onnx"
        nuclet.load(LENET.trained(setting)).export(graph)
        peer, seconds = onnx_batches(graph, np.load(file)[:, None] / np.float32(255), setting.threads, BATCHES)
        ours = in_rust(case.trained(setting), file, setting.threads, case.count, case.count)
        yield Row(work, f"{case}, {case.count:,} pictures", "Rust", ours, f"LeNet in {peer}", seconds, 2)


def rows(setting: Setting) -> Iterator[Row]:
    yield from beside_lenet(setting)
    for case in CASES:
        if any(setting.wants(work, str(case)) for work in ("predict one picture", "predict a batch")):
            yield from case_rows(setting, case)
