"""ONNX Runtime on an export must give nuclet's own predictions."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nuclet
import numpy as np
import onnx
import onnxruntime
import pytest
from made_up import glyphs, study
from numpy.typing import NDArray
from PIL import Image

EXACT, RESAMPLED = 1e-4, 1e-3


def exported(model: Any, folder: Path) -> onnxruntime.InferenceSession:
    model.export(folder / "model.onnx")
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / "model.onnx", options)


def assert_agrees(
    session: onnxruntime.InferenceSession, inputs: NDArray[Any], ours: NDArray[Any], bound: float
) -> None:
    assert np.ptp(ours, axis=0).max() > 20 * bound, "a constant model would prove nothing"
    for count in (1, len(inputs)):
        theirs = session.run(None, {"input": inputs[:count].astype(np.float32)})[0]
        np.testing.assert_allclose(theirs, ours[:count], rtol=0, atol=bound)


@pytest.mark.parametrize(
    ("parameters", "size", "colour", "bound"),
    [
        ({"model": "lenet"}, (28, 28), False, EXACT),
        ({"model": "lenet", "ignore": "lighting", "options": {"classic": True}}, (50, 70), True, RESAMPLED),
        ({"model": "dbn", "ignore": "colour", "options": {"neurons": 20}}, (20, 16), True, EXACT),
        ({"model": "nucleus", "options": {"neurons": 30, "nuclei": 2}}, (16, 16), False, EXACT),
        ({"model": "nucleus", "options": {"neurons": 30}}, (12, 16), True, EXACT),
        ({}, (28, 28), False, EXACT),
        ({}, (60, 45), True, RESAMPLED),
        ({"ignore": "none"}, (20, 30), True, RESAMPLED),
        ({"ignore": "background,rotation,mirror"}, (30, 40), False, RESAMPLED),
        ({"ignore": "background,lighting,position,size"}, (48, 64), True, RESAMPLED),
        ({"ignore": "auto,position,rotation"}, (40, 40), False, RESAMPLED),
        ({"ignore": "position,size"}, (40, 50), False, RESAMPLED),
        ({"ignore": "mirror"}, (40, 30), True, RESAMPLED),
        ({"ignore": "position,size,rotation"}, (48, 48), False, RESAMPLED),
        ({"ignore": "rotation,mirror"}, (36, 44), True, RESAMPLED),
        ({"ignore": "position,rotation"}, (60, 1100), False, RESAMPLED),
    ],
    ids=str,
)
def test_pictures(
    parameters: dict[str, Any], size: tuple[int, int], colour: bool, bound: float, tmp_path: Path
) -> None:
    model = nuclet.ImageClassifier(epochs=10, **parameters).fit(*glyphs(45, size, colour))
    pictures = glyphs(24, size, colour, seed=1)[0]
    pictures[1] = (10, 200, 90) if colour else 70
    pictures[2] = np.random.default_rng(0).integers(0, 256, pictures[2].shape)
    pictures[3] = 255 - pictures[3]
    pictures[4] = np.roll(pictures[4], size[0] // 3, axis=0)
    planes = (pictures.transpose(0, 3, 1, 2) if colour else pictures[:, None]) / np.float32(255)
    assert_agrees(exported(model, tmp_path), planes, model.predict_proba(pictures), bound)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        *[
            (nuclet.TermClassifier(model=kind, budget=0.01), target)
            for kind in ("terms", "auto", "implicit")
            for target in ("two", "three")
        ],
        *[(nuclet.TermRegressor(model=kind, budget=0.01), "level") for kind in ("terms", "auto", "implicit")],
        (nuclet.TermClassifier(covariates=["dose", "gene"], budget=0.01), "three"),
        (nuclet.NucleusClassifier(neurons=20), "three"),
        (nuclet.NucleusClassifier(model="dbn", neurons=10), "three"),
    ],
    ids=str,
)
def test_tables(model: Any, target: str, tmp_path: Path) -> None:
    frame, targets = study(800)
    session = exported(model.fit(frame, targets[target]), tmp_path)
    frame = study(200, seed=1)[0].astype({"age": float})
    frame.loc[:3, "age"], frame.loc[4, "dose"], frame.loc[5, "gene"] = np.nan, np.inf, "TT"
    ours = model.predict(frame)[:, None] if target == "level" else model.predict_proba(frame)

    metadata = session.get_modelmeta().custom_metadata_map
    for name, categories in json.loads(metadata["categories"]).items():
        frame[name] = [categories.index(cell) if cell in categories else -1 for cell in frame[name]]
    assert_agrees(session, frame[json.loads(metadata["columns"])].to_numpy(float), ours, EXACT)


@pytest.mark.parametrize("kind", ["terms", "auto"])
def test_curves_and_products_of_numbers_with_gaps(kind: Any, tmp_path: Path) -> None:
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(1500, 3)), rng.integers(0, 2, (1500, 1))].astype(np.float32)
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 1] * X[:, 3] + rng.normal(0, 0.2, 1500)
    X[rng.random(X.shape) < 0.05] = np.nan
    model = nuclet.TermRegressor(model=kind, budget=0.01).fit(X, y)
    assert {"x1 × x2", "x1 × x3 = 1"} <= {" × ".join(term["conditions"]) for term in model.terms_}
    assert_agrees(exported(model, tmp_path), 2 * X, model.predict(2 * X)[:, None], EXACT)


@pytest.mark.parametrize("kind", ["terms", "auto"])
def test_a_model_that_found_nothing_gives_a_row_for_each_input(kind: Any, tmp_path: Path) -> None:
    noise = np.random.default_rng(0).integers(0, 2, (200, 4)).astype(np.float32)
    model = nuclet.TermClassifier(model=kind).fit(noise[:, :3], noise[:, 3])
    theirs = exported(model, tmp_path).run(None, {"input": noise[:, :3]})[0]
    np.testing.assert_allclose(theirs, model.predict_proba(noise[:, :3]), atol=EXACT)


def test_the_metadata_says_what_is_sure(lenet: nuclet.ImageClassifier, tmp_path: Path) -> None:
    session = exported(lenet, tmp_path)
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["labels"]) == ["corner", "cross", "ring"]
    pictures = glyphs(30, seed=1)[0]
    pictures[0] = 0
    confidence = session.run(None, {"input": pictures[:, None] / np.float32(255)})[0].max(axis=1)
    sure = confidence >= float(metadata["threshold"])
    assert sure.any() and not sure[0] and (sure == lenet.is_sure(pictures)).all()


def test_a_class_of_flat_pictures_is_kept(tmp_path: Path) -> None:
    pictures, labels = glyphs(60)
    pictures[labels == "ring"] = 30
    model = nuclet.ImageClassifier(model="lenet", epochs=100).fit(pictures, labels)
    assert (model.predict(pictures[labels == "ring"]) == "ring").all()
    planes = pictures[:, None] / np.float32(255)
    assert_agrees(exported(model, tmp_path), planes, model.predict_proba(pictures), EXACT)


def test_the_metadata_gives_the_scale_of_deep_pictures(tmp_path: Path) -> None:
    labels = np.array(["cool", "hot"] * 30)
    heat = (glyphs(60)[0] * np.where(labels == "hot", 15, 3)[:, None, None]).astype(np.uint16)
    model = nuclet.ImageClassifier(model="nucleus", options={"neurons": 16}).fit(
        list(map(Image.fromarray, heat)), labels
    )
    for form in (heat[0], heat[0].astype(float), heat[0] / 4095, Image.fromarray(heat[0])):
        np.testing.assert_allclose(model.predict_proba(form), model.predict_proba(heat)[:1], atol=1e-5)
    assert min(model.score(heat[half::2], labels[half::2]) for half in (0, 1)) > 0.9

    session = exported(model, tmp_path)
    black, white = (float(session.get_modelmeta().custom_metadata_map[name]) for name in ("black", "white"))
    assert (black, white) == (0, 4095)
    assert_agrees(session, (heat[:, None] - black) / (white - black), model.predict_proba(heat), EXACT)


def test_the_command_writes_the_same_graph(
    lenet: nuclet.ImageClassifier, command: Callable[..., str], tmp_path: Path
) -> None:
    lenet.save(tmp_path / "model.nuclet")
    lenet.export(tmp_path / "python.onnx")
    command("export", tmp_path / "model.nuclet", "-o", tmp_path / "command.onnx")
    assert (tmp_path / "command.onnx").read_bytes() == (tmp_path / "python.onnx").read_bytes()


def test_a_higher_order_network_is_refused_with_the_reason(tmp_path: Path) -> None:
    model = nuclet.HigherOrderClassifier(epochs=1).fit([[0, 1], [1, 0]], [0, 1])
    with pytest.raises(nuclet.UnsupportedError, match="enumerates products"):
        model.export(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())
