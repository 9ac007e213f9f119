"""The rows of speed.py for start-up, reading folders, and the commands that have no peer."""

import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import reading
from measuring import NUCLET, Row, Setting, process
from PIL import Image
from prediction import CASES, DEFAULT, LENET, TRAINED_ON


def start_up(setting: Setting) -> Iterator[Row]:
    if setting.wants(work := "start up and predict one file", case := str(DEFAULT)):
        model, file = DEFAULT.trained(setting), min((setting.data / "meter-digits").glob("*/*.jpg"))
        yield Row(work, case, "command", process(NUCLET, "predict", model, file), "the aim", 0.02, 1)
        script = f"import nuclet; nuclet.load({str(model)!r}).predict({str(file)!r})"
        yield Row(work, f"{case}, with scikit-learn's import", "Python", process(sys.executable, "-c", script))


def folders(setting: Setting) -> Iterator[Row]:
    def crops() -> list[Image.Image]:
        return [Image.open(path).convert("RGB") for path in sorted((setting.data / "meter-digits").glob("*/*.jpg"))]

    def photos(size: tuple[int, int]) -> list[Image.Image]:
        return [reading.colour_photo(setting.data, size, seed) for seed in range(2)]

    kinds = [
        ("meter crops", 3000, crops, "jpg"),
        ("640x480", 60, partial(photos, (640, 480)), "png"),
        ("12-megapixel", 8, partial(photos, (4000, 3000)), "jpg"),
    ]
    threads = setting.threads
    for name, count, originals, ending in kinds:
        if setting.wants(work := "read a folder", case := f"{name}, {count:,} {ending.upper()} files"):
            path = reading.folder(setting.work, name, count, originals, ending)
            pools = [ThreadPoolExecutor(threads), ProcessPoolExecutor(threads)]
            pillow = min(reading.pillow_seconds(path, pool, threads, draft=True) for pool in pools)
            yield Row(work, case, "Rust", process(reading.READ_FOLDER, path, threads), "Pillow, draft mode", pillow, 2)


def without_peer(setting: Setting) -> Iterator[Row]:
    threads, output = ("--threads", setting.threads), setting.work / "output"
    for case in (case for case in CASES[2:] if case.model not in (DEFAULT.model, LENET.model)):
        if setting.wants(work := "train one epoch", name := f"{case}, {TRAINED_ON:,} pictures"):
            arguments = (case.labelled(setting, TRAINED_ON), "--epochs", 1, *case.options.split(), *threads)
            yield Row(work, name, "command", process(NUCLET, "train", *arguments, "-o", output, runs=1))
    labelled = partial(DEFAULT.labelled, setting, DEFAULT.count)
    commands = {
        "evaluate": (
            f"{DEFAULT.count:,} pictures, with the report",
            lambda: (labelled(), "--report", output, *threads),
        ),
        "stress": ("500 pictures a level, with the report", lambda: (labelled(), "--report", output, *threads)),
        "explain": ("with the report", lambda: ("--report", output)),
        "export": ("to ONNX", lambda: ("-o", output)),
    }
    for command, (detail, rest) in commands.items():
        if setting.wants(command, name := f"{DEFAULT}, {detail}"):
            yield Row(command, name, "command", process(NUCLET, command, DEFAULT.trained(setting), *rest(), runs=1))


def rows(setting: Setting) -> Iterator[Row]:
    for part in (start_up, folders, without_peer):
        yield from part(setting)
