"""Corruptions of 28x28 digits, written independently of the nuisances that nuclet trains with.

Each takes white-on-black uint8 digits and returns uint8 pictures.
"""

import io
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

Bytes = NDArray[np.uint8]
Shift = Callable[[Bytes, np.random.Generator], NDArray[np.generic]]


def patch(photos: Sequence[Image.Image], side: int, mode: str, rng: np.random.Generator) -> Bytes:
    while True:
        photo = photos[rng.integers(len(photos))]
        left, top = (int(rng.integers(extent - side)) for extent in photo.size)
        crop = photo.crop((left, top, left + side, top + side))
        if np.asarray(crop.convert("L")).std() > 0.1 * 255:
            return np.asarray(crop.convert(mode))


def blur(digit: Bytes, _: np.random.Generator) -> Bytes:
    return np.asarray(Image.fromarray(digit).filter(ImageFilter.GaussianBlur(1.5)))


def motion(digit: Bytes, rng: np.random.Generator) -> NDArray[np.float64]:
    down, across = [(0, 1), (1, 0), (1, 1), (1, -1)][rng.integers(4)]
    return np.asarray(np.mean([np.roll(digit, (step * down, step * across), (0, 1)) for step in range(-2, 3)], axis=0))


def noise(digit: Bytes, rng: np.random.Generator) -> NDArray[np.float64]:
    return digit + rng.normal(0, 0.3 * 255, digit.shape)


def specks(digit: Bytes, rng: np.random.Generator) -> Bytes:
    draw = rng.random(digit.shape)
    return np.where(draw < 0.06, 0, np.where(draw > 0.94, 255, digit))


def shadow(digit: Bytes, rng: np.random.Generator) -> NDArray[np.float64]:
    y, x = np.mgrid[-14:14, -14:14]
    angle = rng.uniform(0, 2 * np.pi)
    shaded = x * np.cos(angle) + y * np.sin(angle) > rng.uniform(-5, 5)
    return (230 - 0.75 * digit) * np.where(shaded, 0.45, 1)


def lines(digit: Bytes, rng: np.random.Generator) -> Bytes:
    picture = Image.fromarray(digit).copy()
    for _ in range(2):
        a, b = (int(end) for end in rng.integers(0, 28, 2))
        ImageDraw.Draw(picture).line((0, a, 27, b) if rng.random() < 0.5 else (a, 0, b, 27), fill=255)
    return np.asarray(picture)


def jpeg(digit: Bytes, _: np.random.Generator) -> Bytes:
    file = io.BytesIO()
    Image.fromarray(digit).save(file, "JPEG", quality=5)
    return np.asarray(Image.open(file))


def pixelate(digit: Bytes, _: np.random.Generator) -> Bytes:
    small = Image.fromarray(digit).resize((12, 12), Image.Resampling.BOX)
    return np.asarray(small.resize((28, 28), Image.Resampling.NEAREST))


def faint(digit: Bytes, rng: np.random.Generator) -> NDArray[np.float64]:
    return 150 - 0.1 * digit + rng.normal(0, 2, digit.shape)


def thick(digit: Bytes, _: np.random.Generator) -> Bytes:
    return np.asarray(Image.fromarray(digit).filter(ImageFilter.MaxFilter(3)))


def boxed(digit: Bytes, _: np.random.Generator) -> Bytes:
    picture = Image.fromarray(digit).copy()
    ImageDraw.Draw(picture).rectangle((1, 1, 26, 26), outline=255)
    return 255 - np.asarray(picture)


def ruled(digit: Bytes, rng: np.random.Generator) -> Bytes:
    paper = np.zeros_like(digit)
    paper[rng.integers(7) :: 7] = paper[:, rng.integers(7) :: 7] = 130
    return 255 - np.maximum(digit, paper)


def tight(digit: Bytes, _: np.random.Generator) -> Bytes:
    """Cropped to the ink and widened to 16x16, as postal digits are."""
    ink = Image.fromarray(digit)
    ink = ink.crop(ink.getbbox())
    width = min(16, round(16 * 1.25 * ink.width / ink.height))
    picture = Image.new("L", (16, 16))
    picture.paste(ink.resize((width, 16), Image.Resampling.BILINEAR), ((16 - width) // 2, 0))
    return np.asarray(picture)


def loose(digit: Bytes, rng: np.random.Generator) -> Bytes:
    """Dark on light, off centre in a wider margin, at twice the resolution."""
    picture = Image.new("L", (72, 80))
    picture.paste(Image.fromarray(digit).resize((56, 56)), (int(rng.integers(2, 15)), int(rng.integers(6, 19))))
    return 255 - np.asarray(picture)


CORRUPTIONS: dict[str, Shift] = {
    shift.__name__: shift
    for shift in (blur, motion, noise, specks, shadow, lines, jpeg, pixelate, faint, thick, boxed, ruled)
}
FRAMINGS: dict[str, Shift] = {"tight": tight, "loose": loose}


def colour_shifts(photos: Sequence[Image.Image]) -> dict[str, Shift]:
    def negative(digit: Bytes, rng: np.random.Generator) -> NDArray[np.int64]:
        """The construction of MNIST-M: the ink is the photograph's negative."""
        return np.abs(patch(photos, 28, "RGB", rng).astype(np.int64) - digit[..., None])

    def collage(digit: Bytes, rng: np.random.Generator) -> NDArray[np.float64]:
        """Ink and paper are two photographs whose mean colours differ by at least a third of the range."""
        while True:
            ink, paper = (patch(photos, 28, "RGB", rng).astype(np.float64) for _ in range(2))
            if np.abs((ink - paper).mean((0, 1))).max() > 85:
                return paper + (ink - paper) * digit[..., None] / 255

    return {"negative": negative, "collage": collage}


def apply(shift: Shift, digits: Bytes) -> Bytes:
    rng = np.random.default_rng(0)
    return np.array([np.clip(shift(digit, rng), 0, 255) for digit in digits]).astype(np.uint8)
