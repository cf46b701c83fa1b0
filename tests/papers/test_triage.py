"""The triage recipe, on a prepared table that names its columns."""

import re
import zipfile

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import precision_score, recall_score, roc_auc_score, roc_curve

from readmit_dag.errors import ReadmitError
from readmit_dag.papers.triage.analyses.learning_curve import samples
from readmit_dag.papers.triage.analyses.subgroups import members_of, showable
from readmit_dag.settings.study_files import load_study
from readmit_dag.training.risk_model import RiskModel
from readmit_dag.training.rows import Rows
from tests.reports.reading import assert_fit_a_phone
from tests.support import ROOT, build
from tests.training.tables import predictions, trained

# The example in the manual, so that it is known to work.
STUDY = re.search(r"# studies/urgent\.toml\n(.*?)```", (ROOT / "docs/studies.md").read_text(), re.DOTALL)[1]
ONLY_THE_NETWORK = "".join(
    f'candidates.{name} = {{ model = "logistic", competes = false }}\n'
    for name in ("logistic", "xgboost", "spline_logistic", "boosting", "stack")
)
EFFECTS = {"Chest pain": 1.5, "Rash": -1.5, "Fever": 0.0, "Fall": 0.0}


def urgent_visits(count=3000):
    """Only the complaint and the age matter. One patient has a complaint of their own. Stings are few."""
    random = np.random.default_rng(0)
    age, complaint = random.integers(1, 90, count), random.choice(list(EFFECTS), count)
    admitted = random.random(count) < expit(np.vectorize(EFFECTS.get)(complaint) + (age - 45) / 40 - 0.7)
    died = admitted & (complaint == "Chest pain") & (random.random(count) < 0.3)
    vitals = {name: random.normal(size=count) for name in ("Temp", "Pulse", "Resp", "SBP", "DBP", "MAP")}
    return pl.DataFrame(
        {
            "Visit": range(count),
            "MRN": np.maximum(np.arange(count) // 2, 10),
            "Age": age,
            "Gender": random.choice(["F", "M", "U"], count, p=[0.5, 0.48, 0.02]),
            **{name: np.where(random.random(count) < 0.1, None, v).tolist() for name, v in vitals.items()},
            "Charlson": random.poisson(1, count),
            "Reason": ["MARKED"] * 20 + ["Bee sting"] * 40 + complaint[60:].tolist(),
            "Disposition": np.where(admitted, "admitted", "home"),
            "Outcome": np.where(died, "died", "alive"),
        }
    )


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("triage"), urgent_visits(), ONLY_THE_NETWORK, STUDY)


def result(steps, name, **where):
    return pl.read_parquet(steps.model.output.folder / f"results/{name}.parquet").filter(**where)


def test_the_saved_network_has_ten_inputs_and_2549_parameters(steps):
    (pipeline,) = RiskModel.load(steps.model.output.folder).pipelines
    assert (pipeline[-1].n_features_in_, pipeline[-1].n_parameters_) == (10, 2549)


def test_deaths_are_frozen_and_raise_a_complaints_risk_but_are_no_feature(steps):
    rows, model = (
        Rows.read(steps.training.output.folder, "train"),
        RiskModel.load(steps.model.output.folder),
    )
    assert set(rows.inputs.columns) == set(steps.model.study.feature_sets["paper"])
    chest, encoder = rows.frame.filter(complaint="chest pain"), model.pipelines[0][0]
    admitted, died = chest["label"].mean(), chest.filter(label=1)["died_in_hospital"].mean()
    assert died > 0.2
    risk = encoder.risks_["complaint"][1 + encoder.levels_["complaint"].index("chest pain")]
    assert risk == pytest.approx(admitted + died)
    assert result(steps, "complaint_risks").row(0) == ("Chest pain", round(admitted + died, 2))
    assert "Marked" not in result(steps, "complaint_risks")["complaint"]
    np.testing.assert_array_equal(model.risks(chest), model.risks(chest.drop("died_in_hospital")))


def test_one_patients_complaint_is_not_in_the_saved_model(steps):
    assert Rows.read(steps.training.output.folder, "train").frame.filter(complaint="marked").height == 20
    with zipfile.ZipFile(steps.model.output.folder / "model.skops") as archive:
        saved = b"".join(map(archive.read, archive.namelist()))
    assert b"chest pain" in saved
    assert b"marked" not in saved


def test_the_ablations_show_that_the_complaint_matters_and_the_vitals_do_not(steps):
    changes = result(steps, "ablations", split="cv", metric="change").rows_by_key(
        "model", named=True, unique=True
    )
    ablated = ("short", "without_complaint", "short_without_complaint")
    assert [len(changes[f"network_{name}"]["inputs"]) for name in ablated] == [6, 9, 5]
    assert changes["network_without_complaint"]["high"] < -0.05
    assert abs(changes["network_short"]["value"]) < 0.02


def test_a_subgroups_figures_are_scikit_learns_at_youdens_out_of_fold_cut_off(steps):
    scored = predictions(steps).filter(model="network")
    false_rates, true_rates, cut_offs = roc_curve(*scored.filter(split="cv").select("label", "risk"))
    held_out = Rows.read(steps.training.output.folder, "test").frame.join(scored, "encounter_id")
    adults = held_out.filter(pl.col("age") >= 18, ~pl.col("complaint").is_in(["fall", "bee sting"]))
    labels, flags = adults["label"], adults["risk"] >= cut_offs[np.argmax(true_rates - false_rates)]
    found = result(steps, "subgroup_figures", model="network", subgroup="adult")
    assert dict(found.select("metric", "value").rows()) == pytest.approx(
        {
            "visits": adults.height,
            "events": labels.sum(),
            "auroc": roc_auc_score(labels, adults["risk"]),
            "sensitivity": recall_score(labels, flags),
            "specificity": recall_score(labels, flags, pos_label=0),
            "ppv": precision_score(labels, flags),
            "npv": precision_score(labels, flags, pos_label=0),
        }
    )
    assert result(steps, "subgroup_figures", subgroup="environmental").is_empty()
    assert result(steps, "subgroup_curves", subgroup="environmental").is_empty()


def test_a_complaint_places_a_visit_before_its_age_does():
    expected = {
        ("chest_pain", 18): "adult",
        ("heartburn", 40): "adult",
        (None, 17.5): "child",
        ("fall_with_head_injury", 80): "trauma",
        ("cut_to_hand", 5): "trauma",
        ("dog_bite_injury", 5): "environmental",
        ("heat_exhaustion", 30): "environmental",
    }
    frame = pl.DataFrame(list(expected), {"complaint": pl.String, "age": float}, orient="row")
    stated = load_study("triage_admission", {}).subgroups
    members = members_of(frame, stated)
    assert [[name for name in stated if members[name][row]] for row in range(frame.height)] == [
        [name] for name in expected.values()
    ]
    assert list(members_of(frame.drop("complaint"), stated)) == [None, "adult", "child"]


@pytest.mark.parametrize(
    ("events", "shown"),
    [
        ((50, 40, 11), [None, 0, 1, 2]),
        ((50, 40, 0), [None, 0, 1, 2]),
        ((50, 40, 3), [None, 0]),
        ((50, 8, 3), [None, 0]),
        ((50, 4, 3), [None]),
        ((3, 2, 1), []),
    ],
)
def test_no_small_count_is_shown_or_left_to_subtraction(events, shown):
    sizes = (300, 200, 100)
    labels = np.concatenate([np.arange(size) < count for size, count in zip(sizes, events, strict=True)])
    groups = np.repeat(range(3), sizes)
    members = {None: groups >= 0} | {str(group): groups == group for group in range(3)}
    assert [name and int(name) for name in showable(members, labels)] == shown


def test_the_learning_curve_adds_whole_patients_and_ends_at_the_model(steps):
    rows = Rows.read(steps.training.output.folder, "train")
    before = np.zeros(len(rows.labels), bool)
    for share, is_drawn in samples(rows, 0).items():
        assert len(set(rows.patients[is_drawn])) / rows.patient_count == pytest.approx(share, abs=0.001)
        assert not set(rows.patients[is_drawn]) & set(rows.patients[~is_drawn])
        assert is_drawn[before].all()
        before = is_drawn
    curve = result(steps, "learning_curve", model="network", metric="auroc")
    assert curve["share"].to_list() == [0.125, 0.25, 0.5, 0.75, 1]
    assert curve["value"].n_unique() == 5
    held_out = predictions(steps).filter(model="network", split="test")
    assert curve["value"][-1] == pytest.approx(roc_auc_score(held_out["label"], held_out["risk"]))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('pain = "Pian"', r'columns\.pain: visits\.csv has no column "Pian"'),
        ('pain = "Outcome"', '"Outcome" has another use'),
        ('pain = "Pulse"', '"Pulse" has another use'),
        ('label = "Age"', "not a feature's name"),
    ],
)
def test_a_wrongly_named_column_is_refused(tmp_path, line, message):
    with pytest.raises(ReadmitError, match=message):
        trained(tmp_path, urgent_visits(100), STUDY + line, table="")


@pytest.mark.slow
def test_the_report_has_the_papers_sections_and_no_small_subgroup(steps):
    page = next(build(steps.report).folder.glob("*.html")).read_text()
    for words in ("10 inputs and 2,549 parameters", "without complaint", "Youden", "Would more data help?"):
        assert words in page
    assert re.search(r"<td>Environmental</td>(\s*<td[^>]*>–</td>){7}", page)


@pytest.mark.slow
def test_the_networks_inputs_are_in_the_studys_own_words(tmp_path):
    study = f'{ONLY_THE_NETWORK}wording.features.sbp_last = "Upper reading"\n'
    report = build(trained(tmp_path, urgent_visits(800), study, STUDY).report)
    section = (report.folder / report.page).read_text().partition('id="ablations"')[2]
    assert "upper reading" in section.partition("<p>It has ")[2].partition("</p>")[0]
    assert "A complaint goes in as its risk" in section


@pytest.mark.scenario
@pytest.mark.parametrize(("columns", "said"), [(["Age"], "It has 1 input "), ([], "Youden")])
def test_a_table_that_lacks_the_papers_inputs_still_gets_a_report(tmp_path, columns, said):
    rows = urgent_visits(800).select("Disposition", "Reason", *columns).rename(str.lower)
    study = STUDY[: STUDY.index("id =")] + "label = \"disposition = 'admitted'\""
    assert (
        said in next(build(trained(tmp_path, rows, study, table="").report).folder.glob("*.html")).read_text()
    )


@pytest.mark.slow
def test_the_report_fits_a_phone(steps):
    report = build(steps.report)
    assert_fit_a_phone(report.folder / report.page)
