"""Frames, arrays and files of the same table."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nuclet
import numpy as np
import pandas as pd
import polars as pl
import pytest
from made_up import study

FRAME, TARGETS = study()


@pytest.mark.parametrize(
    ("model", "kind", "target"),
    [
        (nuclet.TermClassifier(), "terms", "two"),
        (nuclet.TermRegressor(model="auto"), "auto", "level"),
        (nuclet.NucleusClassifier(), "nucleus", "three"),
        (nuclet.HigherOrderClassifier(), "higher-order", "three"),
    ],
    ids=str,
)
def test_the_command_and_every_kind_of_frame_train_one_model(
    model: Any, kind: str, target: str, command: Callable[..., str], tmp_path: Path
) -> None:
    file, y = tmp_path / "study.csv", TARGETS[target]
    FRAME.join(y).to_csv(file, index=False)
    command("train", file, "--target", target, "--model", kind, "-o", tmp_path / "command.nuclet")
    polars = pl.read_csv(file)
    forms = [
        (FRAME, y),
        (FRAME.convert_dtypes().astype({"gene": "category"}), y),
        (polars.drop(target), polars[target]),
        (file, target),
    ]
    for form in forms:
        model.fit(*form).save(tmp_path / "python.nuclet")
        assert (tmp_path / "python.nuclet").read_bytes() == (tmp_path / "command.nuclet").read_bytes()
    loaded = nuclet.load(tmp_path / "command.nuclet")
    assert type(loaded) is type(model) and loaded.feature_names_in_.tolist() == list(FRAME.columns)
    assert np.array_equal(loaded.predict(file), model.predict(FRAME))
    printed = json.loads(command("evaluate", tmp_path / "python.nuclet", file, "--json"))
    assert loaded.score(FRAME, y) == pytest.approx(printed["r2" if target == "level" else "accuracy"])


def test_frames_are_matched_by_name_and_arrays_by_position() -> None:
    model = nuclet.TermClassifier().fit(FRAME, TARGETS["two"])
    assert [term["columns"] for term in model.terms_] == [["smokes", "a", "b"]]
    for form in (FRAME.iloc[:, ::-1].assign(extra=1), FRAME.to_numpy(), FRAME.to_numpy().tolist()):
        assert np.array_equal(model.predict(form), TARGETS["two"])
    with pytest.raises(nuclet.DataError, match="lacks columns that the model needs: 'a'"):
        model.predict(FRAME.drop(columns="a"))

    model.fit(FRAME.to_numpy(), TARGETS["two"])
    assert not hasattr(model, "feature_names_in_") and model.n_features_in_ == 6
    assert np.array_equal(model.predict(FRAME), TARGETS["two"])


@pytest.mark.parametrize("y", [["a", None], ["a", np.nan], [1.0, np.nan], [1, None], [0.5, 1.5]], ids=str)
def test_missing_or_continuous_labels_are_refused(y: list[Any]) -> None:
    for form in (y, pd.Series(y), pd.Series(y).convert_dtypes()):
        with pytest.raises(nuclet.DataError, match="missing|NaN|continuous"):
            nuclet.TermClassifier().fit([[0], [1]], form)


def test_only_a_nucleus_has_a_wiring() -> None:
    (wiring,) = nuclet.NucleusClassifier(neurons=10, epochs=1).fit(FRAME, TARGETS["three"]).wiring_
    assert sum(map(len, wiring["sources"])) == wiring["connections"] > 0
    assert not hasattr(nuclet.HigherOrderClassifier(epochs=1).fit(FRAME, TARGETS["three"]), "wiring_")


def test_a_model_of_format_1_warns_that_its_terms_are_untested() -> None:
    model = nuclet.load(Path(__file__).parents[2] / "crates/nuclet/tests/stored/format-1-table-terms.nuclet")
    with pytest.warns(nuclet.NucletWarning, match="faulty method"):
        assert {term["p_value"] for term in model.terms_} == {None}
