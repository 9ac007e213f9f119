"""What the five estimators share."""

import json
import os
import sys
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from nuclet import _labels
from nuclet._inputs import Given, Path
from nuclet._native import Model
from nuclet._report import Report
from nuclet.errors import DataError, OptionsError

#: The library's names for the parameters that Python spells otherwise.
RENAMED = {"lambda_": "lambda"}
#: Parameters that hold a list, which may also be written with commas.
LISTS = ("ignore", "covariates")


class Estimator(BaseEstimator):
    """A native model, and the parameters to train one. A parameter of None leaves the choice to the library."""

    random_state: int | np.random.RandomState | None
    n_jobs: int | None
    verbose: bool

    def save(self, path: Path, *, force: bool = False) -> None:
        """Write the model file, which `nuclet.load`, the command and the Rust library read.

        It replaces an earlier model, but any other file only with `force`.
        """
        self._fitted().save(path, force)

    def export(self, path: Path, *, force: bool = False) -> None:
        """Write the model as an ONNX graph, as `nuclet export` does. `force` is as for `save`."""
        self._fitted().export(path, force)

    def evaluate(self, X: Any, y: Any = None) -> Report:
        """Measure the model on labelled examples, given as for `fit`."""
        return Report(*self._fitted().evaluate([self._labelled(X, y)], self._threads(), type(self).__name__))

    def explain(self) -> Report:
        """What training chose, and the terms or the wiring that it found."""
        return Report(*self._fitted().explain(None, type(self).__name__))

    @property
    def summary_(self) -> dict[str, Any]:
        """What training saw and chose: the validation score, the nuisances ignored, and its notes."""
        return dict(self._explained()["summary"])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _given(self, X: Any) -> Given | NDArray[Any]:
        """Examples to predict on."""
        raise NotImplementedError

    def _labelled(self, X: Any, y: Any) -> Given:
        """Examples to measure on."""
        raise NotImplementedError

    def _fitted(self) -> Model:
        try:
            return self._model
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call 'fit' first.") from None

    def _adopt(self, model: Model, classes: NDArray[Any] | None = None) -> None:
        """Sets the fitted attributes."""
        self._model: Model = model

    def _train(
        self,
        data: list[Given],
        options: dict[str, Any],
        earlier: Model | None = None,
        scan: Callable[[str], list[str]] | None = None,
    ) -> Model:
        """`scan` takes the options as JSON, and returns the parts of the scan of a table's pairs."""
        show = _Progress() if self.verbose else None
        settled = to_json(**options, seed=self._seed(), threads=self._threads())
        return Model.train(data, settled, earlier, scan(settled) if scan else [], show)

    def _options(self) -> dict[str, Any]:
        """The parameters that are the library's options, but for the seed and the threads."""
        parameters = self.get_params(deep=False)
        for name in ("random_state", "n_jobs", "verbose", "shape"):
            parameters.pop(name, None)
        others = parameters.pop("options", None) or {}
        if clashes := others.keys() & {*parameters, "seed", "threads"}:
            raise OptionsError(f"{', '.join(sorted(clashes))} must be set by the estimator's own parameters")
        return {RENAMED.get(name, name): value for name, value in {**parameters, **others}.items()}

    def _seed(self) -> Any:
        state = self.random_state
        return state if state is None or isinstance(state, Integral) else check_random_state(state).randint(2**31)

    def _threads(self) -> int | None:
        jobs = self.n_jobs
        if jobs is None or jobs == -1:
            return None
        if not isinstance(jobs, (int, np.integer)):
            raise OptionsError(f"n_jobs must be a whole number or None, not {jobs!r}")
        return jobs if jobs >= 0 else max(1, (os.cpu_count() or 1) + 1 + jobs)

    def _explained(self) -> dict[str, Any]:
        return Report(*self._fitted().explain(None, None))

    def _figure(self, name: str, X: Any, y: Any) -> float:
        return float(Report(*self._fitted().evaluate([self._labelled(X, y)], self._threads(), None))[name])


class Classifier(ClassifierMixin, Estimator):
    classes_: NDArray[Any]
    threshold_: float

    @property
    def wiring_(self) -> list[dict[str, Any]]:
        """For each searched nucleus: its size, what each neuron hears, and each input's relevance and density."""
        explained = self._explained()
        if "nucleus" not in explained:
            raise AttributeError("only a nucleus model has a wiring")
        return list(explained["nucleus"]["nuclei"])

    def predict(self, X: Any) -> NDArray[Any]:
        """The best guess for each example, sure or not."""
        classes, _ = self._fitted().decide(self._given(X), self._threads(), False)
        return self._classes[classes]

    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """A row for each example, in the order of `classes_`."""
        rows = self._fitted().predict(self._given(X), self._threads())
        return rows if self._order is None else rows[:, self._order]

    def is_sure(self, X: Any) -> NDArray[np.bool_]:
        """For each example, whether its confidence reaches `threshold_` and rests on no guessed cell."""
        return self._fitted().decide(self._given(X), self._threads(), True)[1]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy on labelled examples, given as for `fit`."""
        return self._figure("accuracy", X, y) if sample_weight is None else float(super().score(X, y, sample_weight))

    def _target(self, y: Any) -> tuple[NDArray[Any], Any]:
        """The classes among `y`, and `y` for the native module."""
        classes, coded = _labels.encode(y, "y")
        if classes.dtype.kind == "f" and (classes % 1).any():
            raise DataError("y is continuous, but a classifier needs classes: use TermRegressor, or make y text")
        return classes, coded

    def _adopt(self, model: Model, classes: NDArray[Any] | None = None) -> None:
        super()._adopt(model, classes)
        places = {label: place for place, label in enumerate(model.labels)}
        if classes is None or set(_labels.texts(classes)) != places.keys():
            classes = _labels.decode(model.labels)
        order = np.array([places[text] for text in _labels.texts(classes)])
        self.classes_, self.threshold_ = classes, model.threshold
        # The model sorts texts such as "9" and "10" by value, and NumPy does not.
        self._classes = classes[np.argsort(order)]
        self._order = None if (np.diff(order) > 0).all() else order


def to_json(**options: Any) -> str:
    def plain(name: str, value: Any) -> Any:
        if name in LISTS:
            words = value.split(",") if isinstance(value, str) else [str(word) for word in value]
            return ",".join(words) if name == "ignore" else words
        return value.item() if isinstance(value, np.generic) else value

    try:
        return json.dumps({name: plain(name, value) for name, value in options.items() if value is not None})
    except TypeError as error:
        raise OptionsError(f"a parameter has the wrong type: {error}") from error


class _Progress:
    """Prints each phase at every tenth of its work."""

    def __init__(self) -> None:
        self.shown = ("", 0)

    def __call__(self, phase: str, done: int, total: int) -> None:
        if self.shown != (reached := (phase, 10 * done // max(total, 1))):
            self.shown = reached
            print(f"{phase}: {100 * done // max(total, 1)}%", file=sys.stderr)
