"""Reading picture folders beside Pillow, memory against the number of pictures, and start-up. Linux only.

Usage: python benchmarks/reading.py DATA WORK [--threads N] [--part speed|memory|start|prepare]

DATA holds `meter-digits/` and `photos/`; the test folders are made in WORK, once. Both sides list a folder,
decode each file and shrink it to 32x32. nuclet's time is a whole process, built by `cargo build --release --bins
--examples`. Pillow's is inside a running Python: on threads as usual, and at its best, which is the faster of threads
and processes with JPEG's draft mode in grey.
"""

import argparse
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

NUCLET = Path(__file__).resolve().parent.parent / "target" / "release" / "nuclet"
READ_FOLDER = NUCLET.parent / "examples" / "read_folder"
FRAME = (32, 32)


def colour_photo(data: Path, size: tuple[int, int], seed: int) -> Image.Image:
    """Tiles of the sample photographs, tinted and with a sensor's noise, which compress as a camera's pictures do."""
    rng = np.random.default_rng(seed)
    photos = [Image.open(path).convert("L") for path in sorted((data / "photos").glob("*.png"))]
    canvas = Image.new("L", size)
    for top in range(0, size[1], 500):
        for left in range(0, size[0], 500):
            canvas.paste(photos[rng.integers(len(photos))].resize((500, 500)), (left, top))
    tint = Image.fromarray(rng.integers(150, 256, (4, 4, 3), np.uint8)).resize(size, Image.Resampling.BILINEAR)
    pixels = np.asarray(canvas, np.float32)[..., None] * np.asarray(tint) / 255
    return Image.fromarray((pixels + 2 * rng.standard_normal(pixels.shape, np.float32)).clip(0, 255).astype(np.uint8))


def folder(work: Path, name: str, count: int, originals: Callable[[], list[Image.Image]], ending: str) -> Path:
    """A folder of `count` files, which are hard links to the originals in turn."""
    path = work / f"{name}-{count}"
    if not path.exists():
        path.mkdir(parents=True)
        pictures = originals()[:count]
        files = [path / f"{index:06}.{ending}" for index in range(count)]
        for picture, file in zip(pictures, files, strict=False):
            picture.save(file, quality=90)
        for index in range(len(pictures), count):
            os.link(files[index % len(pictures)], files[index])
    return path


def read_with_pillow(paths: list[Path], draft: bool) -> None:
    for path in paths:
        with Image.open(path) as picture:
            if draft:
                picture.draft("L", FRAME)
            np.asarray(picture.resize(FRAME, Image.Resampling.BOX, reducing_gap=2))


def pillow_seconds(path: Path, pool: Executor, threads: int, draft: bool) -> float:
    def read() -> None:
        paths = sorted(path.iterdir())
        list(pool.map(partial(read_with_pillow, draft=draft), [paths[start::threads] for start in range(threads)]))

    with pool:
        return min(seconds(read) for _ in range(2))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run(*arguments: object) -> None:
    subprocess.run([*map(str, arguments)], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def peak_megabytes(*arguments: object) -> float:
    """Polled, since the figure that wait4 gives includes the parent's memory."""
    process = subprocess.Popen([NUCLET, *map(str, arguments)], stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                peak = int(line.split()[1])
        time.sleep(0.002)
    assert process.returncode == 0
    return peak / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--part", choices=["speed", "memory", "start", "prepare"])
    arguments = parser.parse_args()
    data, work, threads = arguments.data, arguments.work, arguments.threads

    crop_files = sorted((data / "meter-digits").glob("*/*.jpg"))

    def crops() -> list[Image.Image]:
        return [Image.open(path).convert("RGB") for path in crop_files]

    def icons() -> list[Image.Image]:
        return [crop.convert("L").resize((28, 28)) for crop in crops()]

    def photos(size: tuple[int, int], count: int) -> Callable[[], list[Image.Image]]:
        return lambda: [colour_photo(data, size, seed) for seed in range(count)]

    folders = {
        "28x28 grey PNG": folder(work, "icons", 10_000, icons, "png"),
        "meter crops, JPEG": folder(work, "crops", 5_000, crops, "jpg"),
        "640x480 PNG": folder(work, "screens", 100, photos((640, 480), 8), "png"),
        "640x480 JPEG": folder(work, "frames", 400, photos((640, 480), 8), "jpg"),
        "12-megapixel JPEG": folder(work, "photos", 16, photos((4000, 3000), 2), "jpg"),
    }
    larger = {
        "28x28 grey PNG": folder(work, "icons", 100_000, icons, "png"),
        "12-megapixel JPEG": folder(work, "photos", 160, photos((4000, 3000), 2), "jpg"),
    }
    model = work / "auto.nuclet"
    if not model.exists():
        run(NUCLET, "train", data / "meter-digits", "--epochs", 1, "-o", model)

    if arguments.part in (None, "speed"):
        print("| folder | files | nuclet, s | Pillow, s | ratio | Pillow at its best, s | ratio |\n|" + "---|" * 7)
        for name, path in folders.items():
            ours = min(seconds(partial(run, READ_FOLDER, path, threads)) for _ in range(2))
            plain = pillow_seconds(path, ThreadPoolExecutor(threads), threads, draft=False)
            pools = [ThreadPoolExecutor(threads), ProcessPoolExecutor(threads)]
            best = min(plain, *(pillow_seconds(path, pool, threads, draft=True) for pool in pools))
            peers = " | ".join(f"{peer:.3f} | {peer / ours:.1f}" for peer in (plain, best))
            print(f"| {name} | {len(os.listdir(path))} | {ours:.3f} | {peers} |")
    if arguments.part in (None, "memory"):
        print("\n| folder | files | peak memory, MB |\n|---|---|---|")
        for name, many in larger.items():
            for path in (folders[name], many):
                peak = peak_megabytes("predict", model, path, "--threads", threads)
                print(f"| {name} | {len(os.listdir(path))} | {peak:.0f} |")
    if arguments.part in (None, "start"):
        times = [seconds(partial(run, NUCLET, "predict", model, crop_files[0])) for _ in range(50)]
        print(f"\nstart-up, loading the default model and one prediction: {1000 * statistics.median(times):.1f} ms")


if __name__ == "__main__":
    main()
