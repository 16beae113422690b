"""How a table of inputs holds images."""

import numpy as np
import pandas as pd

SIDE = 32


def pixels(rows: pd.DataFrame) -> np.ndarray:
    """[images, 3, 32, 32], in bytes."""
    return np.frombuffer(bytearray().join(rows.image), np.uint8).reshape(-1, 3, SIDE, SIDE)
