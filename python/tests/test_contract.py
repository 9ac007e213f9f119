"""What scikit-learn expects of an estimator."""

import multiprocessing
import pickle
from collections.abc import Callable
from typing import Any

import nuclet
import numpy as np
import pytest
from made_up import glyphs
from sklearn.base import clone, is_regressor
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

TABLE_ESTIMATORS = [
    nuclet.NucleusClassifier(),
    nuclet.HigherOrderClassifier(),
    nuclet.TermClassifier(),
    nuclet.TermRegressor(),
]
every_estimator = pytest.mark.parametrize(
    "estimator", [nuclet.ImageClassifier(model="lenet", epochs=15), *TABLE_ESTIMATORS], ids=str
)


@parametrize_with_checks(TABLE_ESTIMATORS)
def test_scikit_learn_checks(estimator: Any, check: Callable[[Any], None]) -> None:
    check(estimator)


def easy_data(estimator: Any) -> tuple[Any, Any]:
    if isinstance(estimator, nuclet.ImageClassifier):
        return glyphs(90)
    X = np.random.default_rng(0).choice([-1.0, 1.0], (300, 5))
    if isinstance(estimator, nuclet.NucleusClassifier):
        # Its wiring follows each input's own relevance, which a pure product does not have.
        return X, np.sign(X[:, :3].sum(axis=1))
    return X, X[:, 0] * X[:, 1] * (1.5 if is_regressor(estimator) else 1)


def select_models(estimator: Any) -> list[float]:
    X, y = easy_data(estimator)
    pipeline = make_pipeline(FunctionTransformer(np.copy), clone(estimator))
    search = GridSearchCV(pipeline, {f"{pipeline.steps[1][0]}__random_state": [1, 2]}, cv=2, error_score="raise")
    return [search.fit(X, y).best_score_, *cross_val_score(estimator, X, y, cv=2, error_score="raise")]


@every_estimator
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
def test_pipelines_searches_and_cross_validation_work_before_and_after_a_fork(estimator: Any) -> None:
    estimator = clone(estimator).set_params(n_jobs=2)
    scores = select_models(estimator)
    assert min(scores) > 0.7
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(select_models, [estimator]).get(timeout=300) == scores


@every_estimator
def test_a_pickle_predicts_the_same_and_a_clone_is_unfitted(estimator: Any) -> None:
    X, y = easy_data(estimator)
    fitted = clone(estimator).fit(X, y)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), fitted.predict(X))
    with pytest.raises(ValueError, match="not fitted"):
        clone(fitted).predict(X)


@pytest.mark.parametrize(
    "names",
    [[-1, 2, 10], [2.0, 10.0, 30.0], ["10", "9", "b"], ["10", "9", "100"], [False, True], np.array([3, 1], np.uint8)],
    ids=str,
)
def test_labels_keep_their_type_and_the_probabilities_follow_their_order(names: Any) -> None:
    y = np.resize(names, 60)
    X = y[:, None] == np.unique(y)
    model = nuclet.HigherOrderClassifier(order=1).fit(X, y)
    assert model.classes_.dtype == y.dtype and np.array_equal(model.classes_, np.unique(y))
    assert np.array_equal(model.predict(X), y)
    assert np.array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], y)
    assert model.score(X, y) == model.score(X, y, sample_weight=np.ones(60)) == 1


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"epochs": 0}, "epochs must be from 1"),
        ({"epochs": "many"}, "epochs: invalid type"),
        ({"model": "resnet"}, "model: unknown variant"),
        ({"ignore": ["size", "scale"]}, "cannot ignore 'scale'"),
        ({"options": {"nerons": 5}}, "no option 'nerons'"),
        ({"options": {"epochs": 5}}, "own parameters"),
        ({"n_jobs": 0}, "threads must be from 1"),
        ({"threshold": float("nan")}, "NaN"),
    ],
    ids=str,
)
def test_a_wrong_parameter_is_named(parameters: dict[str, Any], message: str) -> None:
    with pytest.raises(nuclet.OptionsError, match=message):
        nuclet.ImageClassifier(**parameters).fit(*glyphs(6))
