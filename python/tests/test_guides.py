"""The Python code in the guides runs as written."""

import re
import shutil
from pathlib import Path
from typing import Any

import nuclet
import numpy as np
import pandas as pd
import pytest
from made_up import cohort, study
from sklearn.model_selection import cross_val_score

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def files(folder: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    for name in ("pictures", "held-out", "inbox"):
        shutil.copytree(folder, name)
    shutil.copy("pictures/ring/59.png", "inbox/misread.png")
    frame, targets = study()
    frame.assign(outcome=targets["two"]).to_csv("study.csv", index=False)


def run(page: str, section: str) -> dict[str, Any]:
    """The variables that the section's code leaves."""
    text = (DOCS / page).read_text(encoding="utf-8").split(f"\n## {section}\n")[1]
    variables: dict[str, Any] = {}
    exec(re.findall("```python\n(.*?)```", text, re.DOTALL)[0], variables)
    return variables


def test_pictures_from_training_to_onnx() -> None:
    trained = run("python.md", "Pictures")
    assert len(trained["labels"]) == 61 and trained["sure"].mean() > 0.9
    assert run("python.md", "Reports")["report"]["accuracy"] == 1
    exported = run("export.md", "Pictures")
    assert exported["label"] == "ring" and exported["sure"]


def test_tables() -> None:
    assert run("python.md", "Tables")["terms"]["columns"].tolist() == [["smokes", "a", "b"]]
    expected = nuclet.TermClassifier(model="auto").fit("study.csv", "outcome").predict_proba("study.csv")
    np.testing.assert_allclose(run("export.md", "Tables")["probabilities"], expected, atol=1e-4)


def test_dates_and_long_numbers_in_the_export() -> None:
    random = np.random.default_rng(0)
    moment = pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(0, 10**6, 900), "min")
    stamp = 10**12 + random.integers(0, 5000, 900)
    signs = [moment.hour > 11, moment.day_of_week > 4, moment.month > 6, moment.year > 2022, stamp % 10**6 > 2500]
    pd.DataFrame({"seen": moment, "stamp": stamp, "outcome": np.sum(signs, 0) > 2}).to_csv("study.csv", index=False)
    model, left = nuclet.TermClassifier(model="auto").fit("study.csv", "outcome"), run("export.md", "Tables")
    np.testing.assert_allclose(left["probabilities"], model.predict_proba("study.csv"), atol=1e-4)
    assert left["frame"].shape[1] == 7 and np.array_equal(left["sure"], model.is_sure("study.csv"))


def test_genotypes() -> None:
    people = cohort(Path())
    left = run("python.md", "Genotypes")
    assert [term["columns"] for term in left["model"].terms_] == [["rs1", "rs4"]]
    assert left["risks"]["iid"].tolist() == people["IID"].tolist()
    assert np.array_equal(left["risks"]["risk"] > 0.5, people["asthma"] == 2)


def test_two_dask_workers_give_the_results_of_one_process() -> None:
    left = run("python.md", "Several machines")
    X, y, search = left["X"], left["y"], left["search"]
    assert np.array_equal(left["scores"], cross_val_score(left["model"], X, y, cv=4))
    assert [term["columns"] for term in left["finder"].terms_] == [["smokes", "a", "b"]]
    assert search.best_score_ == cross_val_score(search.best_estimator_, X, y, cv=2).mean()
    assert left["labels"].tolist() == search.predict(X).tolist() == y.tolist()
