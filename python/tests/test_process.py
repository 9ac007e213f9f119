"""Living in a process: signals, other threads, and other workers."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nuclet
import numpy as np
import pytest
from made_up import glyphs

ENDLESS = {"model": "lenet", "epochs": 100_000_000}


def test_another_thread_runs_during_training_and_its_ctrl_c_stops_it() -> None:
    # A shell starts background jobs with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    model, data = nuclet.ImageClassifier(**ENDLESS), glyphs(30)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*data)
    assert not hasattr(model, "classes_")


@pytest.mark.skipif(sys.platform == "win32", reason="the signal would reach the whole console")
def test_the_installed_command_gives_the_exit_codes(folder: Path, tmp_path: Path) -> None:
    program = Path(sys.executable).with_name("nuclet")
    assert subprocess.run([program, "train"], capture_output=True).returncode == 2
    arguments = [program, "train", folder, *(f"--{name}={value}" for name, value in ENDLESS.items())]
    with subprocess.Popen([*arguments, "-o", tmp_path / "model.nuclet"], stderr=subprocess.PIPE) as process:
        assert process.stderr and b"60 examples" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130 and not list(tmp_path.iterdir())


def test_importing_nuclet_imports_nothing_heavy() -> None:
    subprocess.run([sys.executable, "-c", "import sys, nuclet; assert 'numpy' not in sys.modules"], check=True)


def test_threads_share_a_model(lenet: nuclet.ImageClassifier) -> None:
    pictures = glyphs(1600)[0]
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lenet.predict_proba, np.split(pictures, 16)))
    assert np.array_equal(np.concatenate(parts), lenet.predict_proba(pictures))


def test_only_verbose_training_prints(capfd: pytest.CaptureFixture[str]) -> None:
    for verbose in (False, True):
        nuclet.ImageClassifier(model="lenet", epochs=1, verbose=verbose).fit(*glyphs(30))
        printed = capfd.readouterr()
        assert printed.out == "" and ("%" in printed.err) == verbose
