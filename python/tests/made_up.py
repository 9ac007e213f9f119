"""Small seeded data sets."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def glyphs(
    count: int, size: tuple[int, int] = (28, 28), colour: bool = False, seed: int = 0
) -> tuple[NDArray[np.uint8], NDArray[np.str_]]:
    """Corners, crosses and rings in sorted order, light on a faint noise, at slightly varied places and sizes."""
    rng = np.random.default_rng(seed)
    labels = np.sort(np.resize(["corner", "cross", "ring"], count))
    down, across = (np.indices(size) - np.reshape(size, (2, 1, 1)) / 2) / min(size)
    pictures = []
    for label in labels:
        y, x = (axis / rng.uniform(0.8, 1.1) + rng.uniform(-0.08, 0.08) for axis in (down, across))
        from_stroke = {
            "corner": np.minimum(abs(x + 0.2), abs(y - 0.2)),
            "cross": np.minimum(abs(x), abs(y)),
            "ring": abs(np.hypot(x, y) - 0.25),
        }[label]
        ink = (from_stroke < 0.06) & (np.maximum(abs(x), abs(y)) < 0.32)
        paper, pen = (rng.uniform(0, 80, 3), rng.uniform(130, 240, 3)) if colour else (20, 230)
        picture = np.where(ink[..., None], pen, paper) + rng.uniform(0, 12, (*size, 1))
        pictures.append(picture if colour else picture[..., 0])
    return np.array(pictures, np.uint8), labels


def study(rows: int = 400, seed: int = 0) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """Numbers, categories and booleans, some missing; and three kinds of target that depend on products of them."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "dose": rng.normal(size=rows).round(3),
            "age": rng.integers(20, 80, rows),
            "gene": rng.choice(["GG", "AA", "AG"], rows),
            "smokes": rng.random(rows) < 0.5,
            "a": rng.integers(0, 2, rows),
            "b": rng.integers(0, 2, rows),
        }
    )
    parity = (frame.a + frame.b + frame.smokes) % 2
    level = 2 * parity + np.sin(2 * frame.dose) + (frame.gene == "AG") + rng.normal(0, 0.2, rows)
    frame.loc[rng.random(rows) < 0.1, "dose"] = np.nan
    frame.loc[rng.random(rows) < 0.1, "gene"] = None
    targets = {
        "two": parity.map({0: "well", 1: "ill"}),
        "three": pd.Series(np.digitize(level, [0.7, 2.0])),
        "level": level.round(3),
    }
    return frame, {name: target.rename(name) for name, target in targets.items()}


def cohort(folder: Path) -> pd.DataFrame:
    """Writes cohort.vcf, and traits.txt and pcs.eigenvec in reverse order. Both traits follow rs1 and rs4 together."""
    rng = np.random.default_rng(0)
    calls = rng.choice(["0/0", "0/0", "0/1", "1/1"], (6, 300))
    ill = (calls[1] == "0/0") ^ (calls[4] == "0/0")
    people = pd.DataFrame({"FID": "f", "IID": [f"{person:03}" for person in range(300)], "asthma": 1 + ill})
    people = people.assign(mass=60 + 9 * ill + rng.normal(0, 0.5, 300), pc=rng.normal(size=300))
    lines = [["##fileformat=VCFv4.2"], [*"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT".split(), *people["IID"]]]
    lines += [[*f"{variant + 1} 500 rs{variant} A G . . . GT".split(), *row] for variant, row in enumerate(calls)]
    (folder / "cohort.vcf").write_text("".join("\t".join(line) + "\n" for line in lines))
    people[::-1].drop(columns="pc").to_csv(folder / "traits.txt", sep="\t", index=False)
    people[::-1][["FID", "IID", "pc"]].to_csv(folder / "pcs.eigenvec", sep=" ", index=False, header=False)
    return people
