"""Genotype files, with their phenotypes and covariates."""

import json
from collections.abc import Callable
from pathlib import Path

import nuclet
import numpy as np
import pandas as pd
import pytest
from made_up import cohort

FILES = {"pheno": "traits.txt", "covar": "pcs.eigenvec"}
OPTIONS = ["--pheno", "traits.txt", "--covar", "pcs.eigenvec"]


@pytest.fixture(autouse=True)
def people(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> pd.DataFrame:
    monkeypatch.chdir(tmp_path)
    return cohort(tmp_path)


def test_a_classifier_is_the_model_of_the_command(people: pd.DataFrame, command: Callable[..., str]) -> None:
    with pytest.warns(nuclet.NucletWarning, match="'asthma', the first phenotype"):
        model = nuclet.TermClassifier().fit("cohort.vcf", **FILES)
    model.save("python.nuclet")
    command("train", "cohort.vcf", *OPTIONS, "--model", "terms", "-o", "command.nuclet")
    assert Path("python.nuclet").read_bytes() == Path("command.nuclet").read_bytes()

    covar = Path("pcs.eigenvec")
    assert np.array_equal(model.predict("cohort.vcf", covar=covar), people["asthma"])
    assert np.array_equal(model.predict_proba("cohort.vcf", covar=covar).argmax(axis=1) + 1, people["asthma"])
    assert model.is_sure("cohort.vcf", covar=covar).all()
    assert model.score("cohort.vcf", **FILES) == 1
    printed = command("evaluate", "command.nuclet", "cohort.vcf", *OPTIONS, "--json")
    assert model.evaluate("cohort.vcf", **FILES) == json.loads(printed)


def test_a_regressor_takes_the_phenotype_that_y_names(people: pd.DataFrame) -> None:
    model = nuclet.TermRegressor().fit("cohort.vcf", "mass", **FILES)
    assert model.feature_names_in_.tolist() == [*(f"rs{variant}" for variant in range(6)), "COVAR1"]
    np.testing.assert_allclose(model.predict("cohort.vcf", covar="pcs.eigenvec"), people["mass"], atol=2.5)
    assert model.score("cohort.vcf", **FILES) > 0.95

    Path("fewer").write_text("".join(Path("pcs.eigenvec").read_text().splitlines(keepends=True)[1:]))
    with pytest.raises(nuclet.DataError, match=r"lacks 1 of the 300 people \('299'\)"):
        model.predict("cohort.vcf", covar="fewer")


def test_sample_ids_are_text_in_the_order_of_the_rows(people: pd.DataFrame) -> None:
    assert nuclet.sample_ids("cohort.vcf") == [("", name) for name in people["IID"]]
    assert nuclet.sample_ids(Path("traits.txt"))[-8] == nuclet.SampleId(fid="f", iid="007")


def test_only_files_are_joined(people: pd.DataFrame) -> None:
    with pytest.raises(nuclet.DataError, match="pheno and covar are paths"):
        nuclet.TermClassifier().fit(people[["pc"]], pheno="traits.txt")
    with pytest.raises(nuclet.DataError, match="pheno and covar are paths"):
        nuclet.TermClassifier().fit("cohort.vcf", pheno=people)
    with pytest.raises(nuclet.DataError, match="holds no phenotype"):
        nuclet.TermClassifier().fit("cohort.vcf")
