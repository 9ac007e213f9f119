"""Opening a model file as the estimator that would have trained it."""

from typing import Any

from nuclet._inputs import Path
from nuclet._native import Model
from nuclet._pictures import ImageClassifier
from nuclet._tables import HigherOrderClassifier, NucleusClassifier, TermClassifier, TermRegressor

AnyEstimator = ImageClassifier | NucleusClassifier | HigherOrderClassifier | TermClassifier | TermRegressor


def load(path: Path) -> AnyEstimator:
    """A fitted estimator, from a file that `save`, the command or the Rust library wrote. No code in it is run.

    The file holds labels as text. They come back as integers or booleans if all are spelled as such.

    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "or.nuclet")
    >>> HigherOrderClassifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "yes", "yes"]).save(path)
    >>> load(path).predict([[1, 0]]).tolist()
    ['yes']
    >>> folder.cleanup()
    """
    model = Model.load(path)
    kind: Any = model.kind
    estimator: AnyEstimator
    if model.columns is None:
        estimator = ImageClassifier(model=kind)
    elif kind == "higher-order":
        estimator = HigherOrderClassifier()
    elif kind in ("nucleus", "dbn"):
        estimator = NucleusClassifier(model=kind)
    else:
        estimator = TermClassifier(model=kind) if model.labels else TermRegressor(model=kind)
    estimator._adopt(model)
    return estimator
