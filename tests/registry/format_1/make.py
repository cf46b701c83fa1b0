"""Run with the first release (32a94c7), this makes `project.tar.xz`: an invented project of format 1.

`stays` has two models with the first pinned, and the scores of two nights. `windows` has checkpoints, and
`table` is a prepared table whose model is an SVM. `expected/` has what `load_model` gave for `rows/`.
"""

import shutil
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from readmit_dag.scoring import load_model

ONE_MODEL = 'recipe = "yardsticks"\ncandidates.xgboost = { model = "logistic", competes = false }\n'
STUDIES = {
    "stays": f'extends = "heart_failure_30d"\n{ONE_MODEL}feature_sets.rule = ["sex"]\n'
    'features.families = ["demographics", "visit", "earlier_use", "diagnoses", "lace"]\n',
    "windows": 'extends = "stays"\noutcome.days = [30]\nfeatures.checkpoints = [7]\n'
    'features.families = ["demographics", "earlier_use"]\n',
    "table": f'{ONE_MODEL}candidates.logistic = {{ model = "svm" }}\n'
    '[table]\npath = "table.csv"\nid = "id"\nlabel = "returned"\n',
}


def hospital(random):
    patients, stays = [], []
    for number in range(500):
        age = random.integers(50, 95)
        patients.append((f"p{number}", f"{2024 - age}-01-15", random.choice(["F", "M"])))
        start = datetime.fromisoformat("2024-01-01 08:00") + timedelta(hours=int(random.integers(8700)))
        for order, code in enumerate(["I50.9", "J18.9"][: 1 + (random.random() < (age - 48) / 70)]):
            end = start + timedelta(hours=int(random.integers(30, 150)))
            stays.append((f"e{number}_{order}", f"p{number}", "inpatient", start, end, "home", False, code))
            start = end + timedelta(hours=int(random.integers(30, 600)))
    names = ["encounter_id", "patient_id", "kind", "started_at", "ended_at", "disposition", "planned", "code"]
    rows = pl.DataFrame(stays, names, orient="row")
    return {
        "patients": pl.DataFrame(patients, ["patient_id", "birth_date", "sex"], orient="row"),
        "encounters": rows.drop("code"),
        "diagnoses": rows.select("patient_id", "encounter_id", "code", rank=1),
    }


def table(random):
    rows = pl.DataFrame({"id": range(400), "pulse": random.integers(50, 130, 400)})
    return rows.with_columns(returned=pl.Series(random.random(400) < (rows["pulse"].to_numpy() - 50) / 110))


def main(folder):
    def readmit(*words):
        subprocess.run([Path(sys.executable).with_name("readmit"), *words], cwd=folder, check=True)

    def end_on(day):
        settings = f'as_of = {day}\neffort = "quick"\nretrain_after_days = 36500\nstudies = {list(STUDIES)}\n'
        (folder / "readmit.toml").write_text(settings + '[source]\npath = "extract"\n')

    random = np.random.default_rng(0)
    for name in ("extract", "studies", "rows", "expected"):
        (folder / name).mkdir(parents=True)
    for name, rows in hospital(random).items():
        rows.write_csv(folder / f"extract/{name}.csv", datetime_format="%Y-%m-%d %H:%M")
    table(random).write_csv(folder / "table.csv")
    for name, text in STUDIES.items():
        (folder / f"studies/{name}.toml").write_text(text)
    end_on("2024-12-29")
    readmit("run")
    readmit("models", "--study", "stays", "--pin", "1")
    end_on("2024-12-30")
    readmit("run", "--retrain")
    for name in STUDIES:
        rows = pl.read_parquet(folder / f"output/current/studies/{name}/features.parquet").head(40)
        rows.write_parquet(folder / f"rows/{name}.parquet")
        load_model(folder, name).score(rows).select("risk").write_parquet(folder / f"expected/{name}.parquet")

    output = folder / "output"
    for path in [output / "store", output / "dagster", *(output / "releases").iterdir()]:
        if path != (output / "current").resolve():
            shutil.rmtree(path)
    # The warehouse names the folder that it was built in, and the reports are big. A run makes both again.
    for path in [output / "current/warehouse.duckdb", *output.glob("current/**/*.html")]:
        path.unlink()
    archive = Path(__file__).with_name("project.tar.xz").resolve()
    subprocess.run(["tar", "--owner=0", "--group=0", "-cJf", archive, "-C", folder, "."], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve() / "project")
