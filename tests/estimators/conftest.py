import numpy as np
import polars as pl
import pytest


@pytest.fixture
def visits():
    """A table of every kind of column, its outcomes and its patients. One patient has 20 visits."""
    random, size = np.random.default_rng(0), 900
    pulse, complaint = random.standard_t(3, size), random.integers(40, size=size)
    y = random.random(size) < 0.05 + 0.3 * (pulse > 0) + 0.4 * (complaint < 10)
    frame = pl.DataFrame(
        {
            "pulse": np.where(random.random(size) < 0.2, np.nan, pulse).astype(np.float32),
            "weight": random.normal(size=size).astype(np.float32),
            "empty": pl.Series([None] * size, dtype=pl.Float32),
            "payer": ["MARKED"] * 20
            + [("a", "b", None)[each] for each in random.integers(3, size=size - 20)],
            "blank": pl.Series([None] * size, dtype=pl.String),
            "complaint": complaint.astype(str),
            "codes": [["MARKED"]] * 20 + [list("xyz"[:each]) for each in random.integers(4, size=size - 20)],
        },
        nan_to_null=True,
    )
    return frame, y.astype(int), np.maximum(np.arange(size), 19)
