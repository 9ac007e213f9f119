"""The rows of speed.py that train picture networks, beside the same networks in PyTorch.

nuclet's time is the whole command: reading, validating and writing too. PyTorch's is its training loop alone, after a
warm-up, in the fastest of its forms: eager or compiled, channels first or last, with the fused optimiser. Where
the CPU has bfloat16 instructions, a second row lets PyTorch use them; nuclet stays in float32.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from measuring import NUCLET, Row, Setting, process, run
from prediction import DEFAULT, LENET, Case
from torch import Tensor, nn

BATCH = 128
COUNT = 51_200
# With fewer than 150,000 views the default model would halve its batch.
EPOCHS = 3
HELD_OUT = 5000


class Product(nn.Module):
    def forward(self, factors: Tensor) -> Tensor:
        first, second = factors.chunk(2, dim=1)
        product = first * second
        return product * torch.rsqrt(product.abs() + 0.1)


class Nucleus(nn.Module):
    """Two tiers of 64 neurons; the second hears the first."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.inputs, self.inner, self.outputs = nn.LazyLinear(128), nn.Linear(64, 64), nn.Linear(128, classes)

    def forward(self, features: Tensor) -> Tensor:
        first, second = self.inputs(features).chunk(2, dim=1)
        first = first.relu()
        scores: Tensor = self.outputs(torch.cat([first, (second + self.inner(first)).relu()], dim=1))
        return scores


def default_network(classes: int) -> nn.Module:
    stages: list[nn.Module] = [nn.LazyConv2d(48, 4, 2, 1), Product()]
    for filters, stride in [(48, 2), (48, 1), (48, 1), (64, 2), (64, 1)]:
        stages += [nn.LazyConv2d(filters, 3, stride, 1, bias=False), nn.BatchNorm2d(filters), nn.ReLU(inplace=True)]
    return nn.Sequential(*stages, nn.Flatten(), Nucleus(classes + 1))


def lenet(classes: int) -> nn.Module:
    # Pooling before the ReLU gives the same function in less time.
    first = [nn.LazyConv2d(6, 5, padding=2), nn.MaxPool2d(2), nn.ReLU()]
    second = [nn.Conv2d(6, 16, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()]
    dense = [nn.LazyLinear(120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, classes)]
    return nn.Sequential(*first, *second, *dense)


class Form(NamedTuple):
    channels_last: bool
    compiled: bool
    bfloat16: bool

    def __str__(self) -> str:
        way, layout = "compiled" if self.compiled else "eager", "last" if self.channels_last else "first"
        return f"{way}, channels {layout}{', bfloat16' * self.bfloat16}"


class Trainer:
    def __init__(self, network: nn.Module, x: Tensor, y: Tensor, form: Form) -> None:
        network(x[:2])
        layout = torch.channels_last if form.channels_last else torch.contiguous_format
        self.network, self.x, self.y = network.to(memory_format=layout), x.to(memory_format=layout), y
        self.forward = torch.compile(self.network, dynamic=False) if form.compiled else self.network
        self.form = form

    def fit(self, steps: int, rate: float) -> float:
        """Returns the seconds taken."""
        optimiser = torch.optim.Adam(self.network.parameters(), rate, fused=True)
        started = time.perf_counter()
        order = torch.cat([torch.randperm(len(self.x)) for _ in range(EPOCHS)])
        for step, batch in enumerate(order[: steps * BATCH].split(BATCH)):
            done = (step + 0.5) / steps
            optimiser.param_groups[0]["lr"] = rate * min(done / 0.05, (1 - done) / 0.95)
            optimiser.zero_grad()
            with torch.autocast("cpu", enabled=self.form.bfloat16):
                loss = nn.functional.cross_entropy(self.forward(self.x[batch]), self.y[batch])
            loss.backward()
            optimiser.step()
        return time.perf_counter() - started


def compare(setting: Setting, case: Case, make: Callable[[int], nn.Module], options: str) -> Iterator[Row]:
    pictures, labels = case.examples(setting, COUNT + HELD_OUT)

    def write_held_out(path: Path) -> None:
        np.savez(path, x=pictures[COUNT:], y=labels[COUNT:])

    model, held_out = setting.work / "timed.nuclet", setting.file(f"after {COUNT} {case}.npz", write_held_out)
    arguments = [case.labelled(setting, COUNT), "--epochs", EPOCHS, "--validation", 0, "--threads", setting.threads]
    cost = process(NUCLET, "train", *arguments, *options.split(), "-o", model, runs=1)
    ours = json.loads(run(NUCLET, "evaluate", model, held_out, "--json")[0])["accuracy"]
    name = f"{case}, {COUNT:,} pictures, {EPOCHS} epochs ({ours:.1%})"

    torch.set_num_threads(setting.threads)
    torch.manual_seed(0)
    x = torch.tensor(pictures).reshape(len(labels), *case.size, -1).permute(0, 3, 1, 2) / 255
    y = torch.tensor(labels)
    level = torch.backends.cpu.get_cpu_capability()
    # Code that was compiled and cached for another SIMD level gives wrong results.
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(setting.work.resolve() / f"compiled-{level}")
    for bfloat16 in sorted({False, level == "AVX512" and "_bf16" in Path("/proc/cpuinfo").read_text()}):
        # Past a few forms of one function, torch.compile would quietly run it eagerly.
        torch.compiler.reset()
        forms = [Form(False, False, bfloat16), Form(True, False, bfloat16), Form(True, True, bfloat16)]
        trainers = [Trainer(make(case.classes), x[:COUNT], y[:COUNT], form) for form in forms]
        # A rate of zero leaves the weights as they were drawn.
        fastest = min(trainers, key=lambda trainer: min(trainer.fit(steps, 0) / steps for steps in (3, 20, 20)))
        seconds = fastest.fit(EPOCHS * COUNT // BATCH, 0.006)
        with torch.no_grad():
            theirs = (fastest.network.eval()(x[COUNT:]).argmax(1) == y[COUNT:]).float().mean().item()
        yield Row("train", name, "command", cost, f"PyTorch, {fastest.form} ({theirs:.1%})", seconds, aim=3)


def rows(setting: Setting) -> Iterator[Row]:
    colour = Case("default", size=(32, 32), colour=True)
    for case, make, options in [
        (LENET, lenet, "--model lenet"),
        (DEFAULT, default_network, "--ignore none"),
        (colour, default_network, "--ignore none"),
    ]:
        if setting.wants("train", str(case)):
            yield from compare(setting, case, make, options)
