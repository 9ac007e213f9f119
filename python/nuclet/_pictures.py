"""The estimator for pictures."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from nuclet import _labels
from nuclet._base import Classifier, to_json
from nuclet._inputs import Given, Path, is_path, picture_parts
from nuclet._report import Report
from nuclet.errors import DataError

if TYPE_CHECKING:
    from sklearn.utils import Tags
    from typing_extensions import Self

#: The types of array that the native module takes as they are.
STACKS = (np.dtype(np.uint8), np.dtype(np.float32))


class ImageClassifier(Classifier):
    """A picture classifier that stays right when background, lighting or pose change.

    `X` is an array of pictures (grey or colour, channels second or last, or flattened), a folder, a picture or array
    file, or a list of paths, PIL pictures, arrays or the bytes of files. The pictures may be of any size.

    Parameters
    ----------
    model : "auto" is the robust model; the others are the papers' networks.
    ignore : What must not matter, as `--ignore`: "auto", "none", or any of "background", "lighting", "polarity",
        "colour", "position", "size", "rotation" and "mirror", in a list or with commas.
    epochs : Passes over the pictures. By default chosen from the data.
    validation : The share of the pictures that is held out. By default chosen from the data.
    threshold : The confidence from which a prediction is sure. By default chosen on the validation pictures.
    shape : The shape of flattened pictures that are not square, such as (28, 20) or (32, 32, 3).
    options : Any other option of `nuclet train`, such as {"neurons": 100}.
    random_state : The seed. None is the command's default seed, so training is always repeatable.
    n_jobs : Threads. None and -1 use every core. The model does not depend on it.
    verbose : Whether training prints its progress to standard error.

    Attributes
    ----------
    classes_ : The labels, in the order of the probabilities.
    threshold_ : The confidence from which `is_sure` holds.
    summary_ : What training saw and chose.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> model = ImageClassifier(model="lenet", epochs=10).fit(digits.images[:1500], digits.target[:1500])
    >>> model.score(digits.images[1500:], digits.target[1500:]) > 0.85
    True
    >>> model.predict(digits.images[0])
    array([0])
    """

    def __init__(
        self,
        *,
        model: Literal["auto", "nucleus", "lenet", "dbn", "higher-order"] = "auto",
        ignore: str | Sequence[str] | None = None,
        epochs: int | None = None,
        validation: float | None = None,
        threshold: float | None = None,
        shape: Sequence[int] | None = None,
        options: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.model = model
        self.ignore = ignore
        self.epochs = epochs
        self.validation = validation
        self.threshold = threshold
        self.shape = shape
        self.options = options
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: Any = None,
        y: Any = None,
        *,
        groups: Any = None,
        fonts: Path | Sequence[Path] | None = None,
        text: str | None = None,
    ) -> Self:
        """Train on labelled pictures, on characters drawn from fonts, or on both.

        Parameters
        ----------
        X : The pictures.
        y : A label for each; or the path of a labels file; or None if `X` is a folder with a sub-folder for each
            class, or an NPZ file with labels.
        groups : Each picture's group (a device, a writer), which validation holds out whole. With labels from files,
            what `--groups` takes.
        fonts : Font files, or folders of them.
        text : The characters to learn from the fonts, each a class.
        """
        if (fonts is None) != (text is None):
            raise DataError("fonts and text go together: give both")
        data, classes = [], None
        if fonts is not None:
            data.append(Given(fonts=[fonts] if is_path(fonts) else fonts, text=text))
        if X is not None:
            pictures, classes = self._examples(X, y, groups)
            data.append(pictures)
        model = self._train(data, self._options())
        if model.columns is not None:
            raise DataError(f"{X} was read as a table: give its pictures' shape, or use an estimator for tables")
        self._adopt(model, classes)
        return self

    def fit_further(self, X: Any, y: Any = None, *, epochs: int | None = None) -> Self:
        """Also learn a few more pictures of the known classes, in seconds and without forgetting the rest."""
        options = {"epochs": epochs, "threshold": self.threshold}
        self._adopt(self._train([self._labelled(X, y)], options, self._fitted()), self.classes_)
        return self

    def stress(self, X: Any, y: Any = None, *, photos: Path | None = None, examples: int | None = None) -> Report:
        """Measure accuracy against growing background, noise, blur, contrast, clutter, shift, size and angle.

        Parameters
        ----------
        X, y : Labelled pictures, as for `fit`.
        photos : A photograph, or a folder of them, to cut the backgrounds from. By default they are synthetic.
        examples : How many pictures are measured at each level.
        """
        data, options = [self._labelled(X, y)], to_json(examples=examples, seed=self._seed())
        return Report(*self._fitted().stress(data, photos, options, self._threads(), type(self).__name__))

    def explain(self, X: Any = None) -> Report:
        """What training chose. The page also shows any pictures as the model sees them, and which pixels decide."""
        return Report(*self._fitted().explain(None if X is None else self._given(X), type(self).__name__))

    def _given(self, X: Any) -> Given | NDArray[Any]:
        if type(X) is np.ndarray and X.dtype in STACKS and X.flags.carray and self.shape is None:
            return X
        return Given(pictures=picture_parts(X), shape=self.shape)

    def _labelled(self, X: Any, y: Any) -> Given:
        return self._examples(X, y, None)[0]

    def _examples(self, X: Any, y: Any, groups: Any) -> tuple[Given, NDArray[Any] | None]:
        """Also returns the classes, if `y` holds them."""
        if y is None or is_path(y):
            paths = picture_parts(X)
            if not all(is_path(path) for path in paths):
                raise DataError("pictures in memory need their labels: pass them as y")
            if not (groups is None or is_path(groups)):
                raise DataError("with labels from files, groups is a column of the labels file, or a file like it")
            return Given(paths=paths, labels=y, groups=groups and os.fspath(groups), shape=self.shape), None
        classes, target = self._target(y)
        groups = None if groups is None else _labels.encode(groups, "groups")[1]
        return Given(inputs=self._given(X), target=target, target_name=None, groups=groups), classes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.one_d_array = tags.input_tags.string = True
        return tags
