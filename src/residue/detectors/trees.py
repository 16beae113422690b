"""scikit-learn's boosted trees as plain arrays, since its own way of saving them is a pickle."""

from collections.abc import Mapping

import numpy as np

DEPTH = 3
POINTS_A_TREE = 20_000  # Of more, each tree draws its own by lot.


def fit_trees(
    points: np.ndarray, targets: np.ndarray, count: int, seed: int
) -> dict[str, np.ndarray]:
    """Each array is [trees, nodes]. A leaf's children are -1."""
    from sklearn.ensemble import GradientBoostingClassifier

    share = min(1.0, POINTS_A_TREE / len(points))
    model = GradientBoostingClassifier(
        n_estimators=count, max_depth=DEPTH, init="zero", subsample=share, random_state=seed
    )
    trees = [one.tree_ for one in model.fit(points, targets).estimators_[:, 0]]
    columns = {
        name: [getattr(tree, name) for tree in trees]
        for name in ("children_left", "children_right", "feature")
    }
    columns["cut"] = [tree.threshold for tree in trees]
    columns["value"] = [model.learning_rate * tree.value[:, 0, 0] for tree in trees]
    return {
        name: np.stack([np.pad(one, (0, 2 ** (DEPTH + 1) - len(one))) for one in arrays])
        for name, arrays in columns.items()
    }


def tree_scores(trees: Mapping[str, np.ndarray], points: np.ndarray) -> np.ndarray:
    """The log-odds, as `decision_function` gives them."""
    points = points.astype(np.float32)
    rows, own = np.arange(len(points))[:, None], np.arange(len(trees["value"]))
    nodes = np.zeros((len(points), len(own)), int)
    for _ in range(DEPTH):
        left = points[rows, trees["feature"][own, nodes].clip(0)] <= trees["cut"][own, nodes]
        below = np.where(
            left, *(trees[f"children_{side}"][own, nodes] for side in ("left", "right"))
        )
        nodes = np.where(below < 0, nodes, below)
    return trees["value"][own, nodes].sum(1)
