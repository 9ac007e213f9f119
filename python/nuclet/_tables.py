"""The estimators for tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin, is_regressor

from nuclet import _labels, _parts
from nuclet._base import Classifier, Estimator
from nuclet._frames import quantities, table
from nuclet._inputs import Given, Path, is_path
from nuclet._native import Model
from nuclet._report import Report
from nuclet._samples import TableFile, joined
from nuclet.errors import DataError, warn

if TYPE_CHECKING:
    from dask.distributed import Client
    from sklearn.utils import Tags
    from typing_extensions import Self


class TableEstimator(Estimator):
    """Reads arrays, pandas and polars frames, and table files. Cells may be numbers, text or missing."""

    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def fit(
        self, X: Any, y: Any = None, *, groups: Any = None, pheno: Path | None = None, covar: Path | None = None
    ) -> Self:
        """Train on a table.

        Parameters
        ----------
        X : An array, a pandas or polars frame, or the path of a table or genotype file.
        y : The target of each row; for a file, the name of its column there or in `pheno`.
        groups : Each row's group (a family, a site), which validation holds out whole; for a file, a column's name.
        pheno : A file of phenotypes, joined to the file `X` by FID and IID.
        covar : A file of covariates, joined likewise. The other methods then need it too.
        """
        return self._fit(joined(X, pheno, covar), y, groups)

    def _fit(self, X: Any, y: Any, groups: Any, scan: Callable[[Given, str], list[str]] | None = None) -> Self:
        given = None if is_path(X) else table(X)[0]
        data, classes = (self._file(X, y, groups), None) if given is None else self._examples(given, y, groups)
        self._adopt(self._train([data], self._options(), scan=partial(scan, data) if scan else None), classes)
        if names := getattr(given, "names", None):
            self.feature_names_in_ = np.array(names, object)
        return self

    def evaluate(self, X: Any, y: Any = None, *, pheno: Path | None = None, covar: Path | None = None) -> Report:
        """Measure the model on labelled rows, given as for `fit`."""
        return super().evaluate(joined(X, pheno, covar), y)

    def _target(self, y: Any) -> tuple[NDArray[Any] | None, Any]:
        return None, quantities(y)

    def _given(self, X: Any) -> Given:
        if is_path(X):
            return Given(table=X, covar=TableFile.of(X).covar, model=self._fitted())
        given, width = table(X, self._fitted().columns, is_named=hasattr(self, "feature_names_in_"))
        if width not in (None, wanted := self.n_features_in_):
            raise DataError(
                f"X has {width} features, but {type(self).__name__} is expecting {wanted} features as input"
            )
        return given

    def _labelled(self, X: Any, y: Any) -> Given:
        return self._file(X, y, None) if is_path(X) else self._examples(self._given(X), y, None)[0]

    def _file(self, path: Path, y: Any, groups: Any) -> Given:
        if not all(name is None or isinstance(name, str) for name in (y, groups)):
            raise DataError("with a table file, y and groups are the names of columns")
        file, regression = TableFile.of(path), is_regressor(self)
        return Given(table=path, column=y, groups=groups, regression=regression, pheno=file.pheno, covar=file.covar)

    def _examples(self, given: Given, y: Any, groups: Any) -> tuple[Given, NDArray[Any] | None]:
        """Also returns the classes, if `y` holds them."""
        if y is None:
            raise DataError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        (classes, target), name = self._target(y), getattr(y, "name", None)
        return Given(
            inputs=given,
            target=target,
            target_name=name if isinstance(name, str) and name else None,
            groups=None if groups is None else _labels.encode(groups, "groups")[1],
        ), classes

    def _adopt(self, model: Model, classes: NDArray[Any] | None = None) -> None:
        super()._adopt(model, classes)
        columns = model.columns or []
        self.n_features_in_ = len(columns)
        self.__dict__.pop("feature_names_in_", None)
        # An array's columns have made-up names.
        if columns != [f"x{place}" for place in range(len(columns))]:
            self.feature_names_in_ = np.array(columns, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class TableClassifier(Classifier, TableEstimator):
    """A classifier whose methods take the files that `fit` joins to a table."""

    def predict(self, X: Any, *, covar: Path | None = None) -> NDArray[Any]:
        """The best guess for each row, sure or not."""
        return super().predict(joined(X, None, covar))

    def predict_proba(self, X: Any, *, covar: Path | None = None) -> NDArray[np.float32]:
        """Each row's probabilities, in the order of `classes_`."""
        return super().predict_proba(joined(X, None, covar))

    def is_sure(self, X: Any, *, covar: Path | None = None) -> NDArray[np.bool_]:
        """For each row, whether its confidence reaches `threshold_`."""
        return super().is_sure(joined(X, None, covar))

    def score(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, pheno: Path | None = None, covar: Path | None = None
    ) -> float:
        """The accuracy on labelled rows, given as for `fit`."""
        return super().score(joined(X, pheno, covar), y, sample_weight)


class NucleusClassifier(TableClassifier):
    """The nucleus network of Liu, Gong and He: neurons without layers, wired by a search before they are trained.

    Parameters
    ----------
    model : "nucleus", or "dbn" for the deep belief network that the paper compares it with.
    neurons : Neurons before unused ones are dropped.
    lambda_ : The weight of the density penalty in the wiring's objective.
    search : How the wiring is searched, as `--search`.
    search_steps : The length of that search; more steps leave fewer connections.
    nuclei : Nuclei to stack.
    rule : How the weights are learned: "backprop", or the paper's "energy".
    epochs, validation, threshold, random_state, n_jobs, verbose : As for `ImageClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = NucleusClassifier(neurons=20).fit(X, y)
    >>> model.score(X, y) > 0.9, model.wiring_[0]["inputs"]
    (True, 4)
    """

    def __init__(
        self,
        *,
        model: Literal["nucleus", "dbn"] = "nucleus",
        neurons: int | None = None,
        lambda_: float | None = None,
        search: str | None = None,
        search_steps: int | None = None,
        nuclei: int | None = None,
        rule: Literal["backprop", "energy"] | None = None,
        epochs: int | None = None,
        validation: float | None = None,
        threshold: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.model = model
        self.neurons = neurons
        self.lambda_ = lambda_
        self.search = search
        self.search_steps = search_steps
        self.nuclei = nuclei
        self.rule = rule
        self.epochs = epochs
        self.validation = validation
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose


class HigherOrderClassifier(TableClassifier):
    """Güler's explicit higher-order network: for each class, a weight on every product of a few columns.

    Parameters
    ----------
    order : The most columns in one product.
    learning : "gradient" or "perceptron".
    epochs, validation, threshold, random_state, n_jobs, verbose : As for `ImageClassifier`.

    Examples
    --------
    >>> X = np.random.default_rng(0).choice([-1, 1], (200, 4))
    >>> y = X[:, 0] * X[:, 1] * X[:, 3]
    >>> HigherOrderClassifier(order=3).fit(X, y).score(X, y)
    1.0
    """

    def __init__(
        self,
        *,
        order: int | None = None,
        learning: Literal["gradient", "perceptron"] | None = None,
        epochs: int | None = None,
        validation: float | None = None,
        threshold: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.order = order
        self.learning = learning
        self.epochs = epochs
        self.validation = validation
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _options(self) -> dict[str, Any]:
        return {**super()._options(), "model": "higher-order"}


class TermEstimator(TableEstimator):
    def __init__(
        self,
        *,
        model: Literal["terms", "auto", "implicit"] = "terms",
        budget: float | None = None,
        significance: float | None = None,
        covariates: str | Sequence[str] | None = None,
        units: int | None = None,
        epochs: int | None = None,
        validation: float | None = None,
        threshold: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.model = model
        self.budget = budget
        self.significance = significance
        self.covariates = covariates
        self.units = units
        self.epochs = epochs
        self.validation = validation
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit_on_cluster(
        self,
        client: Client,
        X: Any,
        y: Any = None,
        *,
        parts: int | None = None,
        groups: Any = None,
        pheno: Path | None = None,
        covar: Path | None = None,
    ) -> Self:
        """As `fit` and with the same result, but the scan of all pairs runs on a Dask cluster.

        Parameters
        ----------
        client : The cluster's client. Its workers need nuclet, and must be able to read any paths.
        parts : The parts that the scan is cut into; by default one for each worker.
        """
        return self._fit(joined(X, pheno, covar), y, groups, partial(_parts.scan, client, parts=parts))

    @property
    def terms_(self) -> list[dict[str, Any]]:
        """The significant terms, strongest first, each with its `columns`, `conditions`, `weight` and `p_value`."""
        return self._listed("terms")

    @property
    def linked_(self) -> list[dict[str, Any]]:
        """Significant terms of variants so close together that they may only tag one unseen cause."""
        return self._listed("linked")

    @property
    def best_pairs_(self) -> list[dict[str, Any]]:
        """The pairs of columns with the most evidence, significant or not."""
        return self._listed("best_pairs")

    def _listed(self, name: str) -> list[dict[str, Any]]:
        explained = self._explained()
        if "warning" in explained:
            warn(explained["warning"])
        return list(explained[name])


class TermClassifier(TableClassifier, TermEstimator):
    """Finds and names products of columns that predict a class, even where no column does so alone.

    Parameters
    ----------
    model : "terms" is the sum of the terms alone; "auto" blends them with a linear model and boosted trees, and
        predicts best on ordinary tables; "implicit" is Güler's model, which finds terms by gradient descent.
    budget : Work for the search beyond all pairs, where 1 is about a second of one core.
    significance : The allowed chance of reporting any false term.
    covariates : Columns that every term is adjusted for. An array's columns are "x0", "x1" and so on.
    units, epochs : The size of the implicit model, and its passes over the rows.
    validation, threshold, random_state, n_jobs, verbose : As for `ImageClassifier`.

    Examples
    --------
    >>> X = np.random.default_rng(0).integers(0, 2, (500, 20))
    >>> model = TermClassifier().fit(X, X[:, 2] ^ X[:, 7] ^ X[:, 11])
    >>> [term["columns"] for term in model.terms_]
    [['x2', 'x7', 'x11']]
    """


class TermRegressor(RegressorMixin, TermEstimator):
    """Finds and names products of columns that predict a quantity. The parameters are those of `TermClassifier`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.choice([-1, 1], (500, 20))
    >>> model = TermRegressor().fit(X, 3 * X[:, 4] * X[:, 9] + rng.normal(0, 0.5, 500))
    >>> [(term["columns"], round(abs(term["weight"]))) for term in model.terms_]
    [(['x4', 'x9'], 3)]
    """

    def predict(self, X: Any, *, covar: Path | None = None) -> NDArray[np.float64]:
        """A value for each row."""
        return self._fitted().predict(self._given(joined(X, None, covar)), self._threads())

    def score(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, pheno: Path | None = None, covar: Path | None = None
    ) -> float:
        """R² on labelled rows, given as for `fit`."""
        X = joined(X, pheno, covar)
        return self._figure("r2", X, y) if sample_weight is None else float(super().score(X, y, sample_weight))
