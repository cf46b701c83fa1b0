"""Plain models, written apart from the product's, to hold its figures against."""

import numpy as np
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, TargetEncoder
from xgboost import XGBClassifier

from tests.support import warehouse


def training_rows(project, study):
    """A study's training rows, with the fold that the product put each in."""
    (model,) = (project / "output/state/models" / study).iterdir()
    (snapshot,) = (project / "output/state/training_sets" / study).iterdir()
    rows = pl.read_parquet(snapshot / "rows.parquet").filter(split="train")
    return rows.select("encounter_id", "label", fold=pl.read_parquet(model / "out_of_fold.parquet")["fold"])


def mean_auroc(rows, risks):
    labels, folds = rows["label"].to_numpy(), rows["fold"].to_numpy()
    return np.mean([roc_auc_score(labels[folds == fold], risks[folds == fold]) for fold in np.unique(folds)])


def cross_validated(model, rows, inputs):
    """Mean AUROC over the product's folds. `inputs` has `encounter_id` and the raw columns."""
    X = rows.select("encounter_id").join(inputs, "encounter_id", maintain_order="left").drop("encounter_id")
    labels, risks = rows["label"].to_numpy(), np.empty(rows.height)
    for fold in rows["fold"].unique():
        is_held = (rows["fold"] == fold).to_numpy()
        model.fit(X.filter(~is_held).to_pandas(), labels[~is_held])
        risks[is_held] = model.predict_proba(X.filter(is_held).to_pandas())[:, 1]
    return mean_auroc(rows, risks)


def plain_encoder(inputs):
    texts = [name for name in inputs.select(pl.col(pl.String)).columns if name != "encounter_id"]
    many = [name for name in texts if inputs[name].n_unique() > 30]
    return make_column_transformer(
        (TargetEncoder(), many),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), [n for n in texts if n not in many]),
        remainder=SimpleImputer(strategy="median"),
    )


def plain_xgboost(rows, inputs):
    """400 trees at rate 0.03, untuned. The better of two usual depths, so that the bar is not set low."""
    np.random.seed(0)
    return max(
        cross_validated(
            make_pipeline(
                plain_encoder(inputs),
                XGBClassifier(
                    n_estimators=400, learning_rate=0.03, max_depth=depth, subsample=0.8, colsample_bytree=0.8
                ),
            ),
            rows,
            inputs,
        )
        for depth in (4, 6)
    )


def product_auroc(project, study, rows, model=None):
    which = f"model = '{model}'" if model else "is_chosen"
    found = f"""SELECT encounter_id, risk FROM results.predictions
                WHERE study = '{study}' AND split = 'cv' AND {which}"""
    risks = dict(warehouse(project, found))
    return mean_auroc(rows, np.array([risks[name] for name in rows["encounter_id"]]))


def held_out(project, study, metric):
    ((value,),) = warehouse(
        project,
        f"""SELECT value FROM results.metrics WHERE study = '{study}' AND metric = '{metric}'
            AND is_chosen AND split = 'test' AND subgroup IS NULL""",
    )
    return value


def diabetes_inputs(project):
    raw = pl.read_csv(project / "data/diabetic_data.csv.gz", null_values="?", infer_schema_length=None)
    return raw.drop("patient_nbr", "readmitted", "weight").with_columns(pl.col("^.*_id$").cast(pl.String))


def nhamcs_inputs(project):
    raw = pl.read_csv(project / "data/ed_2016_2019.csv.gz", infer_schema_length=None)
    chronic = raw.columns[raw.columns.index("ETOHAB") : raw.columns.index("SUBSTAB") + 1]
    numbers = pl.col("AGE", "TEMPF", "PULSE", "RESPR", "BPSYS", "BPDIAS", "POPCT", "PAINSCALE")
    return raw.select(
        pl.concat_str("YEAR", "HOSPCODE", "PATCODE", separator="-").alias("encounter_id"),
        pl.when(numbers >= 0).then(numbers),
        pl.col("SEX", "ARREMS", "PAYTYPER", "RFV1", "RFV2", "RFV3").cast(pl.String),
        *chronic,
    )
