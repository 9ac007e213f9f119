"""Every form in which pictures can be given, and what can be asked of a picture model."""

import io
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nuclet
import numpy as np
import pandas as pd
import pytest
from made_up import glyphs
from PIL import Image, ImageFont

PICTURES, LABELS = glyphs(60)


def saved(model: nuclet.ImageClassifier, folder: Path) -> bytes:
    model.save(folder / "saved.nuclet")
    return (folder / "saved.nuclet").read_bytes()


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x / 255,
        lambda x: x / np.float32(255),
        lambda x: x.astype(np.float32),
        lambda x: (x / 255).astype(">f4")[:, None],
        lambda x: np.asfortranarray(x.astype(np.int64)),
        lambda x: np.repeat(x, 2, axis=2)[:, :, ::2],
        lambda x: np.stack([x] * 3, axis=-1),
        lambda x: pd.DataFrame(x.reshape(len(x), -1)),
        lambda x: pd.Series(list(x)),
        lambda x: x.tolist(),
        lambda x: (Image.fromarray(one) for one in x),
        lambda x: [Image.fromarray(one).convert("RGBA") for one in x],
        lambda x: [Image.fromarray(one.astype(np.uint16) * 257) for one in x],
        lambda x: [x[0] / 255, *x[1:]],
    ],
)
def test_every_form_in_memory_gives_one_result(lenet: nuclet.ImageClassifier, convert: Callable[[Any], Any]) -> None:
    np.testing.assert_allclose(lenet.predict_proba(convert(PICTURES)), lenet.predict_proba(PICTURES), atol=1e-5)


def test_files_give_that_result_too(lenet: nuclet.ImageClassifier, folder: Path) -> None:
    paths, expected = sorted(folder.glob("*/*.png")), lenet.predict_proba(PICTURES)
    for form in (folder, paths, np.array(paths, str), pd.DataFrame({"file": paths}), [p.read_bytes() for p in paths]):
        assert np.array_equal(lenet.predict_proba(form), expected)
    for single in (paths[0], str(paths[0]), PICTURES[0], Image.fromarray(PICTURES[0])):
        assert np.array_equal(lenet.predict_proba(single), expected[:1])


def test_a_pil_picture_is_turned_upright_as_its_file_is(lenet: nuclet.ImageClassifier) -> None:
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PICTURES[0])).save(file, "PNG", exif=exif)
    assert np.array_equal(
        lenet.predict_proba([Image.open(file), file.getvalue()]), lenet.predict_proba(PICTURES[[0, 0]])
    )


@pytest.mark.parametrize("kind", ["auto", "nucleus"])
def test_the_command_and_python_train_one_model_and_open_each_others(
    kind: Any, folder: Path, command: Callable[..., str], tmp_path: Path
) -> None:
    command("train", folder, "--model", kind, "--epochs", 2, "--seed", 7, "-o", tmp_path / "command.nuclet")
    model = nuclet.ImageClassifier(model=kind, epochs=2, random_state=7, n_jobs=1)
    for data in ([folder], [PICTURES, LABELS]):
        assert saved(model.fit(*data), tmp_path) == (tmp_path / "command.nuclet").read_bytes()
    printed = pd.read_csv(io.StringIO(command("predict", tmp_path / "saved.nuclet", folder)))
    loaded = nuclet.load(tmp_path / "command.nuclet")
    assert isinstance(loaded, nuclet.ImageClassifier)
    assert (printed.label == loaded.predict(folder)).all() and (printed.sure == loaded.is_sure(folder)).all()


def test_labels_come_from_a_file_and_groups_are_held_out_whole(folder: Path, tmp_path: Path) -> None:
    paths, groups = sorted(folder.glob("*/*.png")), np.arange(60) % 4
    pd.DataFrame({"path": paths, "label": LABELS, "writer": groups}).to_csv(tmp_path / "labels.csv", index=False)
    model = nuclet.ImageClassifier(model="lenet", epochs=1, validation=0.25)
    from_file = saved(model.fit(folder, tmp_path / "labels.csv", groups="writer"), tmp_path)
    assert from_file == saved(model.fit(paths, LABELS, groups=groups), tmp_path)
    assert model.summary_["validation"]["examples"] == 15


def test_fonts_are_drawn_alone_or_beside_pictures(tmp_path: Path) -> None:
    (tmp_path / "font.ttf").write_bytes(ImageFont.load_default(10).font_bytes)  # type: ignore[union-attr]
    model = nuclet.ImageClassifier(model="lenet", epochs=1)
    assert model.fit(fonts=tmp_path, text="701").classes_.tolist() == [0, 1, 7]
    assert model.fit(PICTURES, LABELS, fonts=[tmp_path], text="A").classes_.tolist() == ["A", "corner", "cross", "ring"]


def test_further_training_learns_new_pictures_of_known_classes() -> None:
    model = nuclet.ImageClassifier(epochs=10).fit(PICTURES, np.unique(LABELS, return_inverse=True)[1])
    squares = np.pad(np.full((3, 14, 14), 255, np.uint8), ((0, 0), (7, 7), (7, 7)))
    unlikely = model.predict_proba(squares)[0].argmin()
    assert model.fit_further(squares, [unlikely] * 3).predict(squares).tolist() == [unlikely] * 3
    assert model.summary_["validation"] is None
    with pytest.raises(nuclet.DataError, match="no class '5'"):
        model.fit_further(squares, [5] * 3)


def test_reports_hold_the_commands_figures_and_show_in_a_notebook(
    lenet: nuclet.ImageClassifier, folder: Path, command: Callable[..., str], tmp_path: Path
) -> None:
    path = tmp_path / "model.nuclet"
    lenet.save(path)
    reports = {
        ("evaluate", path, folder): lenet.evaluate(folder),
        ("stress", path, folder, "--examples", 6): lenet.stress(PICTURES, LABELS, examples=6),
        ("explain", path): lenet.explain(PICTURES[:2]),
    }
    for arguments, report in reports.items():
        assert report == json.loads(command(*arguments, "--json"))
        report.save(tmp_path / "report.html")
        assert "data:image/png" in (tmp_path / "report.html").read_text(encoding="utf-8")
        assert report._repr_html_().count("<") == 2 and "&lt;!DOCTYPE" in report._repr_html_()


def test_errors_have_their_own_types_and_name_the_input(
    lenet: nuclet.ImageClassifier, folder: Path, tmp_path: Path
) -> None:
    with pytest.raises(FileNotFoundError, match="absent.png"):
        lenet.predict(tmp_path / "absent.png")
    with pytest.raises(nuclet.DataError, match="item 1 of X: not a PNG"):
        lenet.predict([PICTURES[0], b"text"])
    with pytest.raises(nuclet.DataError, match="NaN"):
        lenet.predict(np.full((2, 28, 28), np.nan))
    with pytest.raises(nuclet.DataError, match="not NoneType"):
        lenet.predict([None])
    with pytest.raises(nuclet.DataError, match="60 examples but 3 labels"):
        nuclet.ImageClassifier().fit(PICTURES, [0, 1, 2])
    with pytest.raises(nuclet.DataError, match="need their labels"):
        nuclet.ImageClassifier().fit(PICTURES)
    with pytest.raises(nuclet.ModelFileError, match="not a nuclet model"):
        nuclet.load(folder / "ring" / "59.png")
    shutil.copytree(folder, tmp_path / "copy").joinpath("ring", "notes.txt").write_text("blurred")
    with pytest.warns(nuclet.NucletWarning, match="notes.txt"):
        assert len(lenet.predict(tmp_path / "copy")) == 60


def test_a_file_of_another_kind_is_replaced_only_by_force(lenet: nuclet.ImageClassifier, tmp_path: Path) -> None:
    path = tmp_path / "mine.csv"
    path.write_text("a,b\n")
    for write in (lenet.save, lenet.export, lenet.explain().save):
        earlier = path.read_bytes()
        with pytest.raises(FileExistsError, match="force=True"):
            write(path)
        assert path.read_bytes() == earlier
        write(path, force=True)
        write(path)
        assert path.read_bytes() != earlier


def test_a_pandas_sheet_is_matched_by_its_ids_and_splits_are_no_classes(
    lenet: nuclet.ImageClassifier, folder: Path, tmp_path: Path
) -> None:
    for index, picture in enumerate(PICTURES):
        Image.fromarray(picture).save(tmp_path / f"{index}.png")
    order = np.random.default_rng(0).permutation(60)
    sheet, path = pd.DataFrame({"id": order, "label": LABELS[order]}), tmp_path / ".labels.csv"
    for frame in (sheet, pd.get_dummies(sheet)):
        frame.to_csv(path)
        assert lenet.score(tmp_path, path) == lenet.score(PICTURES, LABELS) > 0.9
    for part in ("first", "second"):
        shutil.copytree(folder, tmp_path / "parts" / part)
    with pytest.raises(nuclet.DataError, match="parts of a data set"):
        nuclet.ImageClassifier().fit(tmp_path / "parts")


def test_moved_copies_with_arbitrary_labels_validate_at_chance() -> None:
    rng = np.random.default_rng(0)
    scenes = np.kron(rng.uniform(40, 210, (40, 8, 8)), np.ones((4, 4)))
    frames = [scene[y : y + 28, x : x + 28] for scene in scenes for x, y in rng.integers(0, 4, (10, 2))]
    X, y = np.array(frames) + rng.normal(0, 5, (400, 28, 28)), np.arange(400) // 10 % 2
    model = nuclet.ImageClassifier(model="lenet", epochs=15, validation=0.3).fit(X, y)
    low, high = model.summary_["validation"]["interval"]
    assert model.score(X, y) > 0.75 and low < 0.5 < high
