"""Embeddings that stay on disk, against the same operations on plain arrays."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from residue.core.matrix import BLOCK_ROWS, LazyMatrix, by_block, stack
from residue.core.storage import open_matrix
from residue.detectors.base import FittingData
from residue.detectors.features import Features, Pairs
from residue.detectors.registry import DETECTORS
from residue.study.analysis.pca import Components
from residue.study.jobs.dumps import DUMP
from residue.victims.outputs import Outputs


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=4), st.integers(0, 2**16))
def test_stacking_and_selecting_give_what_arrays_do(tmp_path_factory, sizes, seed):
    folder, random = tmp_path_factory.mktemp("shards"), np.random.default_rng(seed)
    arrays = [random.normal(size=(size, 3)).astype(np.float32) for size in sizes]
    for number, array in enumerate(arrays):
        DUMP.write(folder / str(number), {"before": np.arange(5), "wanted": array})
    lazy = stack([open_matrix(folder / str(number), "wanted") for number in range(len(sizes))])
    plain = np.concatenate(arrays)
    order, mask = random.permutation(len(plain)), random.random(len(plain)) < 0.7
    found = stack([lazy[order][mask][1:], plain[:2]])
    expected = np.concatenate([plain[order][mask][1:], plain[:2]])
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_allclose(by_block(lambda rows: rows.sum(1), found), expected.sum(1), 0, 1e-5)


def made_up(count, largest_reads, shift=0.0):
    """The same features twice: in memory, and lazily with the size of each read noted."""
    random = np.random.default_rng(count)
    embeddings = (random.normal(size=(count, 6)) * np.arange(1, 7) + shift).astype(np.float32)
    rows = pd.DataFrame({"id": np.arange(count), "label": np.arange(count) % 3})

    def fetch(some):
        largest_reads.append(len(some))
        return embeddings[some]

    return [
        Features(rows, Outputs(matrix, embeddings[:, :3]))
        for matrix in (embeddings, LazyMatrix(embeddings.shape, fetch))
    ]


@pytest.mark.parametrize("name", ["residue", "mahalanobis_embedding"])
def test_a_detector_reads_no_more_than_a_block_at_once(name):
    reads, scores = [], []
    count = 2 * BLOCK_ROWS + 7
    for clean, attacked in zip(made_up(count, reads), made_up(count, reads, 1), strict=True):
        detector = DETECTORS[name]()
        detector.fit(FittingData(Pairs(clean, attacked), clean, 0))
        scores.append(detector.score(attacked))
    np.testing.assert_allclose(*scores)
    assert 0 < max(reads) <= BLOCK_ROWS


def test_components_come_a_block_at_a_time_and_match_numpys_covariance():
    reads = []
    plain, lazy = (one.outputs.embeddings for one in made_up(2 * BLOCK_ROWS + 7, reads, 5))
    components = Components.fit(lazy)
    expected = np.linalg.eigh(np.cov(plain, rowvar=False))[1][:, ::-1]
    np.testing.assert_allclose(np.abs(components.directions), np.abs(expected), atol=1e-6)
    kept = components.keep(lazy, 0, 6)
    assert max(reads) <= BLOCK_ROWS
    np.testing.assert_allclose(kept, plain - plain.mean(0, np.float64), atol=1e-4)


def test_opening_a_dump_reads_none_of_it(tmp_path):
    DUMP.write(tmp_path / "dump", {"embeddings": np.zeros((2, 3), np.float32)})
    matrix = open_matrix(tmp_path / "dump", "embeddings")[::-1]
    DUMP.write(tmp_path / "dump", {"embeddings": np.eye(2, 3, dtype=np.float32)})
    assert np.asarray(matrix).tolist() == [[0, 1, 0], [1, 0, 0]]
