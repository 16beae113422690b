"""Image datasets: every image as 3 x 32 x 32 bytes, in a column of the task's inputs."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from residue.core.errors import ResidueError
from residue.study.datasets import splits
from residue.victims.image.pixels import SIDE

DIGITS_TEST_EVERY = 4


def read_images(path: Path, image_column: str, label_column: str) -> pd.DataFrame:
    """One split, as the hub stores it: each image is a file's bytes, alone or under `bytes`."""
    rows = splits.read_columns(path, {image_column: "image", label_column: "label"})
    images = []
    for row, cell in enumerate(rows.image, 1):
        try:
            image = Image.open(io.BytesIO(cell["bytes"] if isinstance(cell, dict) else cell))
            if image.size != (SIDE, SIDE):
                width, height = image.size
                fault = f"the image is {width} x {height}, and must be {SIDE} x {SIDE}"
                raise ResidueError(f"{path}, row {row}: {fault}")
            images.append(np.asarray(image.convert("RGB")).transpose(2, 0, 1).tobytes())
        except (OSError, TypeError, KeyError, Image.DecompressionBombError) as error:
            raise ResidueError(f"{path}, row {row}: {image_column!r} holds no image") from error
    return pd.DataFrame({"text": None, "image": images, "label": splits.class_numbers(path, rows)})


def quantise(image: bytes, levels: int) -> bytes:
    """Take the nearest of evenly spaced values from 0 to 255: for four, 0, 85, 170 and 255."""
    step = 255 / (levels - 1)
    return (np.round(np.frombuffer(image, np.uint8) / step) * step).astype(np.uint8).tobytes()


def encode_png(image: np.ndarray) -> bytes:
    """From [3, height, width] or [height, width], with values from 0 to 255."""
    content = io.BytesIO()
    channels_last = np.moveaxis(image, 0, -1) if image.ndim == 3 else image
    Image.fromarray(channels_last.round().astype(np.uint8)).save(content, "PNG")
    return content.getvalue()


def make_digits() -> dict[str, pd.DataFrame]:
    """The quickstart's dataset: scikit-learn's 8 x 8 digits, enlarged."""
    from scipy.ndimage import zoom
    from sklearn.datasets import load_digits

    digits = load_digits()
    large = zoom(digits.images * 255 / 16, (1, SIDE / 8, SIDE / 8), order=1)
    rows = pd.DataFrame({"image": list(map(encode_png, large)), "label": digits.target})
    tested = rows.index % DIGITS_TEST_EVERY == 0
    return {"train": rows[~tested], "test": rows[tested]}
