"""Saved models, today's and those of format 1."""

import io
import lzma
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from skops.io.exceptions import UntrustedTypesFoundException

from readmit_dag import estimators
from readmit_dag.training.catalogue import MODELS
from readmit_dag.training.files import MODEL_FILE
from readmit_dag.training.model_files import upgraded
from readmit_dag.training.risk_model import RiskModel

RELEASED = Path(__file__).parent / "released_models"
ROWS, RISKS = pl.read_parquet(RELEASED / "rows.parquet"), pl.read_csv(RELEASED / "risks.csv")
EACH_MODEL = pytest.mark.parametrize("name", RISKS.columns)
# The next release adds files of these.
UNRELEASED = {"SparseEncoder", "SplineLogistic", "EarlyStoppedBoosting", "spline_logistic", "boosting"}


def released(name):
    return lzma.decompress((RELEASED / f"{name}.skops.xz").read_bytes())


def our_classes(saved):
    schema = ZipFile(io.BytesIO(saved)).read("schema.json").decode()
    found = re.findall(r'"__class__": "(\w+)",\s+"__module__": "(readmit_dag[\w.]*)"', schema)
    return {f"{module}.{name}" for name, module in found}


def public(names):
    return {f"readmit_dag.estimators.{name.rpartition('.')[2]}" for name in names}


def assert_the_risks_are_as_released(folder, name):
    np.testing.assert_allclose(RiskModel.load(folder).risks(ROWS), RISKS[name], rtol=0, atol=1e-6)


def test_the_released_files_hold_every_model_and_every_step_that_is_saved():
    names = set(estimators.__all__) - UNRELEASED
    kept = [name for name in names if not hasattr(getattr(estimators, name), "fit_resample")]
    assert public(name for each in RISKS.columns for name in our_classes(released(each))) == public(kept)
    assert set(MODELS) - UNRELEASED <= set(RISKS.columns)
    assert all(risks.n_unique() > 1 for risks in RISKS)


@EACH_MODEL
def test_a_released_model_gives_its_risks_and_is_not_written_to(name, tmp_path):
    (tmp_path / MODEL_FILE).write_bytes(released(name))
    assert_the_risks_are_as_released(tmp_path, name)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [released(name)]


@EACH_MODEL
def test_an_upgraded_file_names_public_classes_and_needs_no_second_upgrade(name, tmp_path):
    current = upgraded(released(name))
    assert our_classes(current) == public(our_classes(released(name)))
    assert upgraded(current) == current
    (tmp_path / MODEL_FILE).write_bytes(current)
    assert_the_risks_are_as_released(tmp_path, name)


@pytest.mark.parametrize("name", ["damip", "vote"])
def test_a_model_is_saved_in_todays_form(name, tmp_path):
    (tmp_path / MODEL_FILE).write_bytes(released(name))
    RiskModel.load(tmp_path).save(tmp_path)
    saved = (tmp_path / MODEL_FILE).read_bytes()
    assert our_classes(saved) == public(our_classes(released(name)))
    assert upgraded(saved) == saved
    assert_the_risks_are_as_released(tmp_path, name)


@pytest.mark.parametrize("name", ["logistic", "loose_svm"])
def test_a_class_that_is_not_on_the_list_is_refused(name, tmp_path):
    with ZipFile(io.BytesIO(released(name))) as source, ZipFile(tmp_path / MODEL_FILE, "w") as target:
        for member in source.namelist():
            target.writestr(member, source.read(member).replace(b'"CategoryEncoder"', b'"Unlisted"'))
    with pytest.raises(UntrustedTypesFoundException, match="Unlisted"):
        RiskModel.load(tmp_path)
