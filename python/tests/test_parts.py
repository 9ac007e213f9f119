"""The scan of all pairs on two worker processes."""

from collections.abc import Iterator
from pathlib import Path

import nuclet
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from made_up import cohort


@pytest.fixture(scope="module")
def client() -> Iterator[Client]:
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        yield client


def saved(model: nuclet.TermClassifier | nuclet.TermRegressor, folder: Path) -> bytes:
    model.save(folder / "model.nuclet")
    return (folder / "model.nuclet").read_bytes()


@pytest.mark.parametrize("parts", [None, 5])
def test_parts_of_an_array_give_the_model_of_one_run(client: Client, parts: int | None, tmp_path: Path) -> None:
    rng = np.random.default_rng(0)
    X = rng.binomial(2, 0.4, (600, 1500)).astype(np.int8)
    y = (X[:, 3] - 0.8) * (X[:, 1400] - 0.8) + (X[:, 700] - 0.8) * (X[:, 20] - 0.8) + rng.normal(0, 0.5, 600)
    model = nuclet.TermRegressor(budget=0.01, n_jobs=1).fit_on_cluster(client, X, y, parts=parts)
    assert sorted(term["columns"] for term in model.terms_) == [["x20", "x700"], ["x3", "x1400"]]
    assert len(model.best_pairs_) == 20 and model.linked_ == []
    assert saved(model, tmp_path) == saved(nuclet.TermRegressor(budget=0.01).fit(X, y), tmp_path)


def test_parts_of_a_file_give_the_model_of_one_run(client: Client, tmp_path: Path) -> None:
    cohort(tmp_path)
    X, files = tmp_path / "cohort.vcf", {"pheno": tmp_path / "traits.txt", "covar": tmp_path / "pcs.eigenvec"}
    model = nuclet.TermClassifier().fit_on_cluster(client, X, "asthma", **files)
    assert saved(model, tmp_path) == saved(nuclet.TermClassifier().fit(X, "asthma", **files), tmp_path)
    with pytest.raises(nuclet.OptionsError, match="number of parts"):
        model.fit_on_cluster(client, X, "asthma", parts=0, **files)
