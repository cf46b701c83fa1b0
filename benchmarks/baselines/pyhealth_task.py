"""PyHealth's stock readmission task: pyhealth_task.py MIMIC EMPTY_CACHE TABLE..."""

import sys
from datetime import timedelta

from pyhealth.datasets import MIMIC4EHRDataset
from pyhealth.tasks import ReadmissionPredictionMIMIC4

if __name__ == "__main__":
    root, cache, *tables = sys.argv[1:]
    # One worker, its default, takes the least CPU time and memory: each further one imports PyTorch again.
    dataset = MIMIC4EHRDataset(root, tables, cache_dir=cache)
    # It would also load ICU stays, which neither its task nor the other tools read.
    dataset.tables.remove("icustays")
    dataset.set_task(ReadmissionPredictionMIMIC4(window=timedelta(days=30)))
