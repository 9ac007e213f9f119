import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import nuclet
import pytest
from made_up import glyphs
from PIL import Image


@pytest.fixture(scope="session")
def command() -> Callable[..., str]:
    """Runs `nuclet`, which must succeed, and returns its output."""

    def run(*arguments: object) -> str:
        done = subprocess.run([sys.executable, "-m", "nuclet", *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """`glyphs(60)` as PNG files, with a sub-folder for each class."""
    root = tmp_path_factory.mktemp("glyphs")
    for index, (picture, label) in enumerate(zip(*glyphs(60), strict=True)):
        (root / label).mkdir(exist_ok=True)
        Image.fromarray(picture).save(root / label / f"{index:02}.png")
    return root


@pytest.fixture(scope="session")
def lenet() -> nuclet.ImageClassifier:
    return nuclet.ImageClassifier(model="lenet", epochs=15).fit(*glyphs(60))
