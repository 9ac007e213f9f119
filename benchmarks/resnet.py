"""The accuracy peer: an ImageNet ResNet-18, fine-tuned whole at 64x64 with random warps, contrast and inversion."""

import time
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

SIDE = 64
BATCH = 32


def read(folder: Path, classes: list[str]) -> tuple[Tensor, Tensor]:
    files = sorted(folder.glob("*/*"))
    pictures = np.array([Image.open(file).convert("RGB").resize((SIDE, SIDE)) for file in files])
    x = torch.tensor(pictures).permute(0, 3, 1, 2).float()
    x = (x - x.mean((1, 2, 3), keepdim=True)) / (x.std((1, 2, 3), keepdim=True) + 1)
    return x, torch.tensor([classes.index(file.parent.name) for file in files])


def augment(x: Tensor) -> Tensor:
    def within(reach: float, *shape: int) -> Tensor:
        return reach * (2 * torch.rand(len(x), *shape) - 1)

    linear = (torch.eye(2) + within(0.17, 2, 2)) * within(0.15, 1, 1).exp()
    grid = functional.affine_grid(torch.cat([linear, within(0.15, 2, 1)], 2), list(x.shape), align_corners=False)
    x = functional.grid_sample(x, grid, padding_mode="border", align_corners=False)
    return (x * within(0.3, 1, 1, 1).exp() * within(1, 1, 1, 1).sign()).contiguous(memory_format=torch.channels_last)


def fine_tune(training: Path, test: Path, epochs: int) -> tuple[float, float]:
    """The accuracy in percent, and the seconds of the training loop."""
    torch.manual_seed(0)
    classes = sorted(folder.name for folder in training.iterdir())
    x, y = read(training, classes)
    network = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=len(classes))
    network.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(x)).split(BATCH) if len(batch) > 4]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=len(batches), pct_start=0.2)
    started = time.perf_counter()
    for batch in batches:
        optimiser.zero_grad()
        functional.cross_entropy(network(augment(x[batch])), y[batch], label_smoothing=0.1).backward()
        optimiser.step()
        schedule.step()
    seconds = time.perf_counter() - started
    x, y = read(test, classes)
    with torch.no_grad():
        guesses = torch.cat([network.eval()(part).argmax(1) for part in x.split(256)])
    return 100 * (guesses == y).float().mean().item(), seconds
