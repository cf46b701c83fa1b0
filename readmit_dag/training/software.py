"""The software that a model's risks may depend on."""

from readmit_dag.storage.software import code_digest, library_version

_LIBRARIES = ("scikit-learn", "imbalanced-learn", "xgboost", "skops", "numpy", "scipy", "polars")


def model_software() -> dict[str, str | None]:
    return {"readmit-dag": code_digest()} | {name: library_version(name) for name in _LIBRARIES}
