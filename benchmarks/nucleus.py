"""The nucleus beside PyTorch and numpy: a training epoch, a generation of the swarm, and the gradient search.

Usage: python benchmarks/nucleus.py DIGITS [--threads N] [--only epoch|swarm|gradient]

DIGITS is a folder with MNIST's training set as train.npz. Build first: cargo build --release --bins --examples
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

RELEASE = Path(__file__).resolve().parent.parent / "target" / "release"
INPUTS, NEURONS, CLASSES = 784, 200, 10
BATCH, BLOCK, SAMPLES, PARTICLES = 128, 20, 3000, 20
WANTED_J, CHECK_EVERY = 5000, 20
POSSIBLE = torch.ones(INPUTS + NEURONS, NEURONS + CLASSES).triu(1 - INPUTS)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        best = min(best, time.perf_counter() - start)
    return best


def show(work: str, ours: float, peer: str, theirs: float) -> None:
    print(f"| {work} | {1000 * ours:.1f} | {peer} | {1000 * theirs:.1f} | {theirs / ours:.1f} |", flush=True)


class BlockedNucleus(torch.nn.Module):
    """One product from the inputs, one for each block from the earlier blocks, and a loop inside each block."""

    def __init__(self) -> None:
        super().__init__()
        self.mask = POSSIBLE * (torch.rand_like(POSSIBLE) < 0.5)
        self.weights = torch.nn.Parameter(0.01 * torch.randn_like(POSSIBLE))
        self.biases = torch.nn.Parameter(torch.zeros(NEURONS + CLASSES))

    def forward(self, x: Tensor) -> Tensor:
        outer, inner = (self.weights * self.mask).split([INPUTS, NEURONS])
        potentials, onward = torch.addmm(self.biases, x, outer), inner
        while len(onward):
            block, potentials = potentials.split([BLOCK, potentials.shape[1] - BLOCK], 1)
            own, onward = onward.split([BLOCK, len(onward) - BLOCK])
            triangle, later = own.split([BLOCK, own.shape[1] - BLOCK], 1)
            for neuron, row in enumerate(triangle.unbind()[:-1]):
                block = torch.addr(block, block[:, neuron].sigmoid(), row)
            potentials, onward = torch.addmm(potentials, block.sigmoid(), later), onward[:, BLOCK:]
        return potentials


def torch_epoch(network: torch.nn.Module, x: Tensor, y: Tensor, steps: int) -> float:
    """The seconds of an epoch, from the best of three runs of `steps` steps."""
    optimiser, targets = torch.optim.Adam(network.parameters(), 0.005, fused=True), one_hot(y).float()

    def run() -> None:
        for batch in torch.randperm(len(x)).split(BATCH)[:steps]:
            optimiser.zero_grad()
            ((network(x[batch]).sigmoid() - targets[batch]).square().sum() / BATCH).backward()
            optimiser.step()

    return seconds(run, 3) * len(x) / (BATCH * steps)


def epoch(digits: Path, x: Tensor, y: Tensor, threads: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(RELEASE / "nuclet"), "train", str(digits), "-o", f"{folder}/model", f"--threads={threads}"]
        command += ["--model=nucleus", "--classic", "--search=swarm", "--search-steps=1", "--validation=0", "--epochs"]

        def train(epochs: int) -> float:
            return seconds(lambda: subprocess.run([*command, str(epochs)], check=True, capture_output=True), 2)

        ours = (train(6) - train(1)) / 5
    hidden = round(int(POSSIBLE.sum()) / (INPUTS + CLASSES))
    dense = torch.nn.Sequential(torch.nn.Linear(INPUTS, hidden), torch.nn.Sigmoid(), torch.nn.Linear(hidden, CLASSES))
    show("nucleus epoch", ours, "PyTorch, blocked nucleus", torch_epoch(BlockedNucleus(), x, y, 50))
    show("nucleus epoch", ours, f"PyTorch, dense layer of {hidden}", torch_epoch(dense, x, y, 400))


def our_search(digits: Path, method: str, steps: int, threads: int) -> tuple[float, float]:
    """The seconds and the J of the quickest of three equal searches."""
    command = [str(part) for part in (RELEASE / "examples" / "time_search", digits, method, steps, threads)]
    outputs = [subprocess.check_output(command).split() for _ in range(3)]
    return min((float(taken), float(reached)) for taken, reached in outputs)


def relevance_of(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Eq. 2 in the form that is quickest to use, in which Eq. 3's dot products are one matrix product.

    `ink` is sample by input; `table` is bin by input by (state, class); `columns` picks each output's state.
    """
    ink, labels = (x[:SAMPLES] > 0.5).float(), one_hot(y[:SAMPLES])
    bins, states = torch.stack([1 - ink, ink]), torch.cat([1 - labels, labels], 1).float()
    joint = bins.mT @ states / SAMPLES
    apart = bins.mean(1)[:, :, None] * states.mean(0)
    table = ((joint / apart).log() / -joint.log()).nan_to_num(0, 0, 0).clamp(min=0)
    return ink, table, labels * CLASSES + torch.arange(CLASSES)


def row_sums(ink: Tensor, table: Tensor, columns: Tensor) -> Tensor:
    return torch.addmm(table[0].sum(0), ink, table[1] - table[0]).gather(1, columns)


def numpy_generation(x: Tensor, y: Tensor) -> float:
    """Eqs. 1-8 for the whole swarm at once, in float32."""
    random, possible = np.random.default_rng(0), POSSIBLE.numpy()
    ink, table, columns = (part.numpy() for part in relevance_of(x, y))
    lengths = np.sqrt(np.take_along_axis(ink @ table[1] ** 2 + (1 - ink) @ table[0] ** 2, columns, 1))
    shape = (PARTICLES, *possible.shape)
    masks = (random.random(shape) < 0.5) * possible
    velocities, bests, best_values = np.zeros_like(masks), masks.copy(), np.full(PARTICLES, -np.inf)

    def generation() -> None:
        for target in bests, bests[best_values.argmax()]:
            pull = random.random(shape, np.float32)
            pull *= target - masks
            velocities[:] += 2 * pull
        velocities.clip(-6, 6, out=velocities)
        np.multiply(random.random(shape, np.float32) * (1 + np.exp(-velocities)) < 1, possible, out=masks)
        shares = masks / masks.sum(1, keepdims=True).clip(1)
        inner = np.eye(NEURONS, dtype=np.float32) - shares[:, INPUTS:, :NEURONS]
        flows = np.linalg.solve(inner, shares[:, INPUTS:, NEURONS:])
        density = shares[:, :INPUTS, :NEURONS] @ flows + shares[:, :INPUTS, NEURONS:]
        norms = np.linalg.norm(density, axis=1, keepdims=True)
        off, on = table[:, :, None] * np.tile(density / norms, 2).swapaxes(0, 1)
        dots = (ink @ (on - off).reshape(INPUTS, -1)).reshape(SAMPLES, PARTICLES, -1) + off.sum(0)
        cosines = np.take_along_axis(dots, columns[:, None], 2) / lengths[:, None]
        values = len(x) * cosines.prod(2).mean(0) - norms.sum((1, 2))
        better = values > best_values
        bests[better], best_values[better] = masks[better], values[better]

    return seconds(generation, 10)


def swarm(digits: Path, x: Tensor, y: Tensor, threads: int) -> None:
    ours = (our_search(digits, "swarm", 60, threads)[0] - our_search(digits, "swarm", 10, threads)[0]) / 50
    show("swarm generation", ours, "numpy", numpy_generation(x, y))


def torch_search(x: Tensor, y: Tensor, rate: float) -> None:
    """Straight-through Bernoulli samples under Adam, until the likeliest wiring reaches the wanted J."""
    torch.manual_seed(0)
    ink, table, columns = relevance_of(x, y)
    lengths = row_sums(ink, table**2, columns).sqrt()

    def objective(mask: Tensor) -> Tensor:
        outer, inner = (mask / mask.sum(0).clamp(min=1)).split([INPUTS, NEURONS])
        flows = torch.linalg.solve_triangular(-inner[:, :NEURONS], inner[:, NEURONS:], upper=True, unitriangular=True)
        density = torch.addmm(outer[:, NEURONS:], outer[:, :NEURONS], flows)
        norms = density.norm(dim=0)
        cosines = row_sums(ink, table * (density / norms).repeat(1, 2), columns) / lengths
        return len(x) * cosines.prod(1).mean() - norms.sum()

    logits = torch.zeros_like(POSSIBLE, requires_grad=True)
    optimiser = torch.optim.Adam([logits], rate, betas=(0.9, 0.99), maximize=True, fused=True)
    for step in range(1, 1000):
        chances = logits.sigmoid()
        optimiser.zero_grad()
        objective(((torch.rand_like(chances) < chances) + (chances - chances.detach())) * POSSIBLE).backward()
        optimiser.step()
        if step % CHECK_EVERY == 0 and objective((logits > 0) * POSSIBLE) >= WANTED_J:
            return
    raise RuntimeError(f"PyTorch did not reach J = {WANTED_J} at a rate of {rate}")


def gradient(digits: Path, x: Tensor, y: Tensor, threads: int) -> None:
    searches = (our_search(digits, "gradient", steps, threads) for steps in range(100, 1000, CHECK_EVERY))
    ours = next(taken for taken, reached in searches if reached >= WANTED_J)
    theirs = min(seconds(lambda rate=rate: torch_search(x, y, rate)) for rate in (0.3, 0.45, 0.6))
    show(f"gradient search to J = {WANTED_J}", ours, "PyTorch, best of three rates", theirs)


def main() -> None:
    benchmarks = {"epoch": epoch, "swarm": swarm, "gradient": gradient}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("digits", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", choices=benchmarks)
    arguments = parser.parse_args()

    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    path = arguments.digits / "train.npz"
    with np.load(path) as arrays:
        x, y = torch.tensor(arrays["x"]).flatten(1) / 255, torch.tensor(arrays["y"]).long()
    print("| work | nuclet, ms | peer | peer, ms | ratio |\n|---|---|---|---|---|")
    for name in [arguments.only] if arguments.only else benchmarks:
        benchmarks[name](path, x, y, arguments.threads)


if __name__ == "__main__":
    main()
