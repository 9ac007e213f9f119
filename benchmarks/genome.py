"""The search for pairs beside PLINK 1.9, on 50,000 variants by 2,000 people and at equal threads.

    python benchmarks/genome.py [speed] [power]

It needs `plink1.9` and GNU time. Both programs get a 1% chance of any false pair: PLINK's threshold is 0.01 over the
number of pairs. Pairs within 10 Mb of each other count for neither program.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.random import Generator

NUCLET = Path(__file__).parent.parent / "target" / "release" / "nuclet"
PEOPLE, VARIANTS, BLOCK, CHROMOSOMES, SPACING = 2000, 50_000, 10, 20, 50_000
THRESHOLD = 0.01 / (VARIANTS * (VARIANTS - 1) / 2)
SCANS = {"--fast-epistasis no-ueki": ["no-ueki"], "--fast-epistasis": [], "--fast-epistasis boost": ["boost"]}
#: Each variant's part in a product, and the log-odds for one standard deviation of that product.
MODELS = {
    "dose by dose": (lambda dose: dose, 0.36),
    "carrier and carrier": (lambda dose: dose > 0, 0.38),
    "heterozygote and heterozygote": (lambda dose: dose == 1, 0.38),
}

Pair = tuple[int, int]


def cohort(random: Generator, populations: int) -> np.ndarray:
    """Variants by people. Each block has eight haplotypes, whose frequencies differ between the populations."""
    doses = np.zeros((VARIANTS, PEOPLE), np.uint8)
    for first in range(0, VARIANTS, BLOCK):
        haplotypes = random.random((BLOCK, 8)) < 0.3
        haplotypes[:, :2] = [True, False]
        for people in np.array_split(np.arange(PEOPLE), populations):
            drawn = random.choice(8, (2, len(people)), p=random.dirichlet(np.full(8, 3.0)))
            doses[first : first + BLOCK, people] = haplotypes[:, drawn].sum(1)
    return doses


def standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def write(stem: Path, doses: np.ndarray) -> None:
    codes = np.array([3, 2, 0], np.uint8)[doses].reshape(VARIANTS, -1, 4)
    packed = codes[..., 0] | codes[..., 1] << 2 | codes[..., 2] << 4 | codes[..., 3] << 6
    stem.with_suffix(".bed").write_bytes(b"\x6c\x1b\x01" + packed.tobytes())
    places = (divmod(variant, VARIANTS // CHROMOSOMES) for variant in range(VARIANTS))
    lines = (f"{on + 1} v{variant} 0 {1 + at * SPACING} A G\n" for variant, (on, at) in enumerate(places))
    stem.with_suffix(".bim").write_text("".join(lines))


def diagnose(stem: Path, random: Generator, odds: np.ndarray) -> None:
    ill = random.logistic(size=PEOPLE) < odds
    stem.with_suffix(".fam").write_text("".join(f"f{row} p{row} 0 0 1 {1 + one}\n" for row, one in enumerate(ill)))


def distant(pairs: list[Pair]) -> list[Pair]:
    each = VARIANTS // CHROMOSOMES
    return [(a, b) for a, b in pairs if a // each != b // each or abs(a - b) * SPACING > 10_000_000]


def timed(*command: object) -> tuple[float, float]:
    """Seconds, and the peak memory in MB."""
    start = time.perf_counter()
    done = subprocess.run(["time", "--format=%M", *map(str, command)], check=True, capture_output=True, text=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6


def nuclet(stem: Path, threads: int) -> tuple[list[Pair], float, float]:
    model = stem.with_suffix(".nuclet")
    cost = timed(NUCLET, "train", stem.with_suffix(".bed"), "--model", "terms", "--threads", threads, "-o", model)
    terms = json.loads(subprocess.check_output([NUCLET, "explain", model, "--json"]))["terms"]
    sets = [[int(name[1:]) for name in term["columns"]] for term in terms if len(term["columns"]) > 1]
    return [(columns[0], columns[-1]) for columns in sets], *cost


def plink(stem: Path, threads: int, modifiers: list[str], *options: object) -> tuple[list[Pair], float, float]:
    scan = ["--fast-epistasis", *modifiers, "--epi1", THRESHOLD, "--threads", threads, *options]
    cost = timed("plink1.9", "--bfile", stem, *scan, "--out", stem)
    lines = [line.split() for line in stem.with_suffix(".epi.cc").read_text().splitlines()[1:]]
    pairs = [(int(line[1][1:]), int(line[3][1:])) for line in lines if float(line[-1]) < THRESHOLD]
    return distant(pairs), *cost


def speed(stem: Path, threads: int, _: int) -> None:
    """Whole scans of a trait that is additive, in people from four populations with different risks."""
    random = np.random.default_rng(0)
    doses = cohort(random, 4)
    write(stem, doses)
    polygenic = random.normal(size=200) @ doses[random.choice(VARIANTS, 200, replace=False)]
    strong = sum(standard(doses[variant]) for variant in random.choice(VARIANTS, 3))
    diagnose(stem, random, 0.7 * standard(polygenic) + 0.5 * strong + np.repeat([1.5, -0.5, -0.5, -1.5], PEOPLE // 4))
    print("\n| program | s | peak MB | false pairs |\n|---|---|---|---|")
    runs = {"nuclet": lambda: nuclet(stem, threads)}
    runs |= {f"PLINK `{name}`": lambda scan=scan: plink(stem, threads, scan) for name, scan in SCANS.items()}
    for name, run in runs.items():
        pairs, seconds, megabytes = run()
        print(f"| {name} | {seconds:.1f} | {megabytes:.0f} | {len(pairs)} |", flush=True)


def power(stem: Path, threads: int, runs: int) -> None:
    """Unrelated people, which suits PLINK best. Each trait has one pair of each model.

    PLINK tests each pair on its own, so it is given only the blocks of the planted variants, with the same threshold.
    """
    doses = cohort(np.random.default_rng(1), 1)
    write(stem, doses)
    common = np.flatnonzero(np.abs(doses.mean(1) - 0.7) < 0.3)
    found, false = np.zeros((len(MODELS), 1 + len(SCANS)), int), 0
    for seed in range(runs):
        random = np.random.default_rng([2, seed])
        chromosomes = random.choice(CHROMOSOMES, 2 * len(MODELS), replace=False)
        chosen = [random.choice(common[common // (VARIANTS // CHROMOSOMES) == one]) for one in chromosomes]
        planted = list(zip(chosen[::2], chosen[1::2], strict=True))
        parts = zip(MODELS.values(), planted, strict=True)
        products = [size * standard(part(doses[a])) * standard(part(doses[b])) for (part, size), (a, b) in parts]
        diagnose(stem, random, np.sum(products, axis=0))
        blocks = stem.with_suffix(".blocks")
        blocks.write_text("".join(f"v{one // BLOCK * BLOCK + step}\n" for one in chosen for step in range(BLOCK)))
        results = [nuclet(stem, threads), *(plink(stem, threads, scan, "--extract", blocks) for scan in SCANS.values())]
        truth = [{a // BLOCK, b // BLOCK} for a, b in planted]
        listed = [[{a // BLOCK, b // BLOCK} for a, b in pairs] for pairs, *_ in results]
        found += [[one in pairs for pairs in listed] for one in truth]
        false += sum(one not in truth for one in listed[0])
    print(f"\n| found in {runs} runs | nuclet | {' | '.join(f'PLINK `{name}`' for name in SCANS)} |")
    print("|---" * (2 + len(SCANS)) + "|")
    for name, counts in [*zip(MODELS, found, strict=True), ("all three", found.sum(0))]:
        print(f"| {name} | {' | '.join(map(str, counts))} |")
    print(f"\nnuclet listed {false} other pairs in these runs.")


def main() -> None:
    sections = {"speed": speed, "power": power}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", help="speed or power; both by default")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=50)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sections or sections:
            sections[name](Path(scratch) / "study", arguments.threads, arguments.runs)


if __name__ == "__main__":
    main()
