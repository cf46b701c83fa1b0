"""Removes the leaves of boosted trees that describe a few patients. XGBoost can count only rows."""

import json
from typing import Any

import numpy as np
import xgboost

_OF_EACH_NODE = (
    "base_weights",
    "default_left",
    "loss_changes",
    "split_conditions",
    "split_indices",
    "split_type",
    "sum_hessian",
)
# As XGBoost writes them.
_NO_CHILD, _NO_PARENT = -1, 2**31 - 1
_TREES_AT_ONCE = 50


def _small(leaves: np.ndarray, patients: np.ndarray, first_rows: np.ndarray, least: int) -> set[int]:
    """`leaves` has each row's. One with enough patients' first rows needs no closer look."""
    rows = np.bincount(leaves)
    doubtful = np.flatnonzero((rows > 0) & (np.bincount(leaves[first_rows], minlength=len(rows)) < least))
    return {leaf for leaf in doubtful.tolist() if len(np.unique(patients[leaves == leaf])) < least}


def _remove(tree: dict[str, Any], small: set[int]) -> None:
    """A split that loses one side gives way to its other side, whose leaves can only gain patients."""
    children: dict[int, tuple[int, int]] = {}

    def survivor(node: int) -> int | None:
        if tree["left_children"][node] == _NO_CHILD:
            return None if node in small else node
        left, right = survivor(tree["left_children"][node]), survivor(tree["right_children"][node])
        if left is None or right is None:
            return right if left is None else left
        children[node] = left, right
        return node

    root = survivor(0)
    # XGBoost takes a right child to follow the left one, so nodes are numbered breadth first.
    nodes, parents, lefts = [root or 0], [_NO_PARENT], []
    for place, node in enumerate(nodes):
        lefts.append(len(nodes) if node in children else _NO_CHILD)
        if node in children:
            nodes += children[node]
            parents += [place, place]
    tree |= {name: [tree[name][node] for node in nodes] for name in _OF_EACH_NODE}
    tree |= {"parents": parents, "left_children": lefts}
    tree["right_children"] = [left + (left != _NO_CHILD) for left in lefts]
    tree["tree_param"]["num_nodes"] = str(len(nodes))
    if root is None:
        tree["split_conditions"] = [0.0]


def without_small_leaves(
    booster: xgboost.Booster, rows: xgboost.DMatrix, patients: np.ndarray, least: int
) -> xgboost.Booster:
    model = json.loads(booster.save_raw("json"))
    trees = model["learner"]["gradient_booster"]["model"]["trees"]
    first_rows = np.unique(patients, return_index=True)[1]
    for start in range(0, len(trees), _TREES_AT_ONCE):
        some = trees[start : start + _TREES_AT_ONCE]
        leaves = booster[start : start + len(some)].predict(rows, pred_leaf=True).reshape(len(patients), -1)
        for tree, own in zip(some, leaves.T.astype(np.intp, order="C"), strict=True):
            if small := _small(own, patients, first_rows, least):
                _remove(tree, small)
    return xgboost.Booster({"nthread": 1}, model_file=bytearray(json.dumps(model), "ascii"))
