"""Accuracy of the default picture models, through the command line.

    python benchmarks/accuracy.py DATA DIGITS WORK [PART...]

DATA holds `meter-digits/`, `omniglot/` and `photos/`. DIGITS holds MNIST as `train.npz`, with its shifted test sets.
The fonts and Fashion-MNIST come from the Debian packages that docs/results.md names. Models are kept in WORK and used
again: empty it when nuclet changes. The parts are digits, pose, few, pose-backgrounds, fonts, meters and omniglot.
"""

import argparse
import csv
import gzip
import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shifts
from measuring import NUCLET, process, run
from PIL import Image
from sklearn.datasets import load_digits, load_sample_images

FASHION = Path("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz")
FONTS = [
    "truetype/dseg/DSEG7*",
    "truetype/dejavu/*",
    "truetype/liberation/*",
    "truetype/freefont/*",
    "opentype/ocr-b/*",
]
HELD_SOURCES = {"lcd2", "power_betar", "power_miboe", "water_pp", "water_techem"}
POSE = "rotation,size,position"


@dataclass(frozen=True)
class Bench:
    data: Path
    digits: Path
    work: Path

    def train(self, name: str, *arguments: object) -> Path:
        model = self.work / f"{name}.nuclet"
        if not model.exists():
            cost = process(NUCLET, "train", *arguments, "-o", model, runs=1)
            print(f"{name}: trained in {cost.seconds:.1f} s and {cost.megabytes:.0f} MB", flush=True)
        return model

    def arrays(self, name: str, **arrays: np.ndarray) -> Path:
        np.savez(self.work / f"{name}.npz", allow_pickle=False, **arrays)
        return self.work / f"{name}.npz"

    def folder(self, name: str, files: Iterable[Path]) -> Path:
        for file in files:
            (self.work / name / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, self.work / name / file.parent.name / file.name)
        return self.work / name

    def meters(self) -> tuple[Path, Path]:
        files = sorted((self.data / "meter-digits").glob("*/*.jpg"))
        held = {file for file in files if file.name.split("__")[0] in HELD_SOURCES}
        return self.folder("nine sources", set(files) - held), self.folder("five sources", held)


def accuracy(model: Path, data: Path) -> float:
    return 100 * float(json.loads(run(NUCLET, "evaluate", model, data, "--json")[0])["accuracy"])


def report(model: Path, *sets: Path) -> None:
    print(f"{model.stem}:", ", ".join(f"{data.stem} {accuracy(model, data):.2f}" for data in sets), flush=True)


def report_sure(model: Path, *sets: Path) -> None:
    def sure(data: Path) -> float:
        rows = csv.DictReader(run(NUCLET, "predict", model, data)[0].splitlines())
        return 100 * float(np.mean([row["sure"] == "true" for row in rows]))

    print(f"{model.stem} is sure of:", ", ".join(f"{data.stem} {sure(data):.1f}" for data in sets), flush=True)


def digits(bench: Bench) -> None:
    model = bench.train("digits", bench.digits / "train.npz")
    report(model, *(bench.digits / f"{name}.npz" for name in ("clean", "bg-img", "bg-rand")))
    clean = np.load(bench.digits / "clean.npz")
    x, y = clean["x"][::2], clean["y"][::2]
    colours = shifts.colour_shifts([Image.fromarray(photo) for photo in load_sample_images().images])
    for group in (shifts.CORRUPTIONS, shifts.FRAMINGS, colours):
        report(model, *(bench.arrays(name, x=shifts.apply(shift, x), y=y) for name, shift in group.items()))
    optical = load_digits()
    report(model, bench.arrays("8x8 optical digits", x=(optical.images * 15.9).astype(np.uint8), y=optical.target))

    fashion = np.frombuffer(gzip.decompress(FASHION.read_bytes()), np.uint8, offset=16).reshape(-1, 28, 28)
    photos, rng = (
        [Image.open(path) for path in sorted((bench.data / "photos").glob("*.[pj][np]g"))],
        np.random.default_rng(0),
    )
    patches = np.array([shifts.patch(photos, 28, "L", rng) for _ in range(2000)])
    foreign = [
        bench.arrays("Fashion-MNIST", x=fashion),
        bench.arrays("photographs", x=patches),
        bench.data / "omniglot",
    ]
    report_sure(model, bench.digits / "clean.npz", bench.digits / "bg-img.npz", *foreign)


def pose(bench: Bench) -> None:
    model = bench.train("pose", bench.digits / "train.npz", "--ignore", POSE)
    report(model, *(bench.digits / f"{name}.npz" for name in ("clean", "rotated", "posed")))


def few(bench: Bench) -> None:
    train, scores = dict(np.load(bench.digits / "train.npz")), []
    for draw in range(5):
        rng = np.random.default_rng(draw)
        chosen = np.concatenate(
            [rng.choice(np.flatnonzero(train["y"] == digit), 10, replace=False) for digit in range(10)]
        )
        model = bench.train(
            f"few {draw}", bench.arrays("few", x=train["x"][chosen], y=train["y"][chosen]), "--ignore", POSE
        )
        scores.append(accuracy(model, bench.digits / "posed.npz"))
    print(f"ten examples a class: posed {np.mean(scores):.2f}, deviation {np.std(scores, ddof=1):.2f}")


def pose_backgrounds(bench: Bench) -> None:
    model = bench.train("pose-backgrounds", bench.digits / "train.npz", "--ignore", f"{POSE},background")
    report(model, *(bench.digits / f"{name}.npz" for name in ("rotated-bg", "posed-bg")))


def fonts(bench: Bench) -> None:
    files = sorted(file for pattern in FONTS for file in Path("/usr/share/fonts").glob(pattern))
    model = bench.train("fonts", "--font", *files, "--text", "0123456789")
    report(model, *bench.meters(), bench.data / "meter-digits")


def beside_resnet(bench: Bench, name: str, training: Path, test: Path, epochs: int) -> None:
    import resnet

    report(bench.train(name, training), test)
    score, seconds = resnet.fine_tune(training, test, epochs)
    print(f"ResNet-18, {epochs} epochs: {test.stem} {score:.2f}, trained in {seconds:.0f} s", flush=True)


def meters(bench: Bench) -> None:
    beside_resnet(bench, "meters", *bench.meters(), epochs=12)


def omniglot(bench: Bench) -> None:
    files = set((bench.data / "omniglot").glob("*/*.png"))
    first = {file for file in files if int(file.stem.split("_")[-1]) <= 5}
    beside_resnet(
        bench, "omniglot", bench.folder("drawers 1-5", first), bench.folder("drawers 6-20", files - first), 25
    )


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__.replace("_", "-"): part for part in (digits, pose, few, pose_backgrounds, fonts, meters, omniglot)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for folder in ("data", "digits", "work"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts:
        PARTS[part](Bench(arguments.data, arguments.digits, arguments.work))


if __name__ == "__main__":
    main()
