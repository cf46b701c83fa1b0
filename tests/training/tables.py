"""Invented prepared tables, and studies trained on them."""

import numpy as np
import polars as pl
from scipy.special import expit

from tests.support import build, graph_of, write_files

TABLE = '\n[table]\npath = "visits.csv"\nid = "id"\npatient = "patient"\nlabel = "returned"\n'


def visits(count=1500, seed=0, strength=1.0, intercept=-1.8):
    """Risk rises with `pulse`, `visits` and one ward. Patients repeat, and `noise` means nothing."""
    random = np.random.default_rng(seed)
    pulse, earlier = random.normal(80, 12, count), random.poisson(1, count)
    ward = random.choice(["north", "south", "east"], count)
    odds = strength * ((pulse - 80) / 15 + 0.5 * (earlier - 1) + 0.6 * (ward == "east"))
    return pl.DataFrame(
        {
            "id": [f"v{number}" for number in range(count)],
            "patient": random.integers(count // 2, size=count),
            "pulse": pl.Series(pulse).scatter(random.choice(count, count // 10), None),
            "visits": earlier,
            "ward": ward,
            "noise": random.normal(size=count),
            "returned": random.random(count) < expit(intercept + odds),
        }
    )


def trained(folder, rows, study="", table=TABLE, effort="quick"):
    """The steps of a study on those rows, built as far as its model."""
    write_files(
        folder,
        {
            "readmit.toml": f'effort = "{effort}"',
            "studies/own.toml": study + table,
            "visits.csv": rows.write_csv(),
        },
    )
    steps = graph_of(folder).studies["own"]
    build(steps.model)
    return steps


def predictions(steps):
    return pl.read_parquet(steps.model.output.folder / "predictions.parquet")
