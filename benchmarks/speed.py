"""One table of nuclet's time and memory beside the fastest peer. Linux only, with GNU time.

    cargo build --release --bins --examples && pip install '.[benchmarks]'
    python benchmarks/speed.py DATA WORK [--only PATTERN] [--threads N] [--rounds N]

DATA holds `mnist/`, `meter-digits/` and `photos/`. Inputs and models are made in WORK, once: empty it when the models
change. Each time is the least of several runs. The ratio is the peer's time over nuclet's, and is bold under its aim.
On a shared machine, whose speed drifts, --rounds repeats each part and keeps each side's best.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

import commands
import prediction
import table_speed
import training
from measuring import Row, Setting

PARTS = [training, prediction, table_speed, commands]
HEADINGS = ["work", "case", "through", "time", "peak MB", "peer", "its time", "ratio", "aim"]


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    unit, scale = ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def cells(row: Row) -> list[str]:
    megabytes = "" if row.ours.megabytes is None else f"{'+' * (row.through == 'Python')}{row.ours.megabytes:.0f}"
    ratio = aim = ""
    if row.ratio is not None:
        ratio = f"**{row.ratio:.2f}**" if row.aim and row.ratio < row.aim else f"{row.ratio:.2f}"
        aim = f"{row.aim:.2g}" if row.aim else ""
    ours, theirs = duration(row.ours.seconds), duration(row.peer_seconds)
    return [row.work, row.case, row.through, ours, megabytes, row.peer, theirs, ratio, aim]


def best_of(rounds: tuple[Row, ...]) -> Row:
    ours, theirs = min(rounds, key=lambda row: row.ours.seconds), min(rounds, key=lambda row: row.peer_seconds or 0)
    return replace(ours, peer=theirs.peer, peer_seconds=theirs.peer_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--only", default="", help="a regular expression for 'work: case', such as 'one picture: LeNet'"
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    setting = Setting(arguments.data, arguments.work, arguments.threads, arguments.only)
    setting.work.mkdir(parents=True, exist_ok=True)
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    for part in PARTS:
        earlier = [list(part.rows(setting)) for _ in range(arguments.rounds - 1)]
        for row in map(best_of, zip(*earlier, part.rows(setting), strict=True)):
            print(f"| {' | '.join(cells(row))} |", flush=True)


if __name__ == "__main__":
    main()
