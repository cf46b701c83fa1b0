"""The form, the JSON and Python APIs and `readmit score`."""

import csv
import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx2
import polars as pl
import pytest
from playwright.sync_api import expect

from readmit_dag.errors import ReadmitError
from readmit_dag.scoring import load_model
from readmit_dag.storage.manifests import write_manifest
from readmit_dag.training.rows import read_frame
from tests.serving.servers import client_of, serving
from tests.support import readmit, warehouse, write_files
from tests.training.tables import TABLE, visits

pytestmark = pytest.mark.slow
PREDICT = "/api/studies/stays/predict"


def scored_rows(printed):
    """The CSV of `readmit score`, without its messages."""
    return list(csv.DictReader(line for line in printed.splitlines() if line.count(",") > 4))


@pytest.fixture(scope="module")
def client(finished_project):
    return client_of(finished_project)


@pytest.fixture(scope="module")
def address(finished_project):
    with serving(finished_project) as server:
        yield server.address


@pytest.fixture(scope="module")
def patient(finished_project):
    """The worklist's first coded stay: id, risk at discharge, reasons and features."""
    ((encounter, risk, reasons),) = warehouse(
        finished_project,
        "SELECT encounter_id, risk_at_discharge, reasons FROM results.worklist "
        "WHERE NOT is_provisional ORDER BY rank LIMIT 1",
    )
    features = pl.read_parquet(
        (finished_project / "output/current/studies/stays/features.parquet").read_bytes()
    )
    return encounter, risk, reasons.split("; "), features.filter(encounter_id=encounter)


def test_every_interface_gives_a_patient_the_worklists_risk_and_reasons(
    finished_project, client, patient, tmp_path
):
    encounter, risk, reasons, features = patient
    model = load_model(finished_project, "stays")
    values = features.select(factor.name for factor in model.factors).row(0, named=True)
    features.with_columns(pl.col(pl.List(pl.String)).list.join("; ")).write_csv(tmp_path / "rows.csv")
    printed = readmit("score", tmp_path / "rows.csv", finished_project, "--study", "stays")
    from_file = scored_rows(printed)[0]
    listed = {row["encounter_id"]: row for row in client.get("/api/studies/stays/worklist").json()}
    answers = [
        model.score(features).row(0, named=True),
        model.score(features.to_pandas()).row(0, named=True),
        model.predict(values),
        client.post(PREDICT, json={"factors": values}).json(),
        client.post(PREDICT, json={"encounter_id": encounter}).json(),
        {"risk": listed[encounter]["risk_at_discharge"], "reasons": reasons},
        from_file | {"reasons": from_file["reasons"].split("; ")},
    ]
    assert [float(answer["risk"]) for answer in answers] == pytest.approx([risk] * len(answers), abs=1e-6)
    assert [answer["reasons"] for answer in answers] == [reasons] * len(answers)


def test_an_uncoded_stay_has_the_worklists_risk_in_the_api_and_on_the_form(client, page, address):
    listed = client.get("/api/studies/stays/worklist").json()
    row = next(row for row in listed if row["is_provisional"])
    assert row["model_id"] != client.get("/api/studies").json()[0]["model_id"]
    answer = client.post(PREDICT, json={"patient_id": row["patient_id"]}).json()
    assert (answer["risk"], answer["model_id"]) == (pytest.approx(row["risk_at_discharge"]), row["model_id"])
    page.goto(address)
    page.get_by_role("link", name="Stays").click()
    page.get_by_label("Start from an encounter").fill(row["encounter_id"])
    for button in ("Look up", "Predict"):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#risk")).to_have_text(f"{row['risk_at_discharge']:.1%}")
        expect(page.locator("#result")).to_contain_text("the model of uncoded stays")


def test_the_form_in_a_browser(page, address, patient):
    encounter, risk, reasons, _ = patient
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.goto(address)
    assert "token" not in page.url
    page.get_by_role("link", name="Stays").click()
    page.get_by_role("button", name="Predict").click()
    expect(page.get_by_text("Fill in at least one")).to_be_visible()

    page.get_by_label("Start from an encounter").fill(encounter)
    page.keyboard.press("Enter")
    expect(page.locator("#result")).to_contain_text(encounter)
    page.get_by_role("button", name="Predict").click()
    expect(page.locator("#risk")).to_have_text(f"{risk:.1%}")
    expect(page.locator("#reasons li")).to_have_text(reasons)

    page.locator("summary").click()
    for value, is_refused in (("300", True), ("<b>old</b>", True), ("", False)):
        page.locator('[name="factor:age"]').fill(value)
        page.get_by_role("button", name="Predict").click()
        expect(page.get_by_text("Expected a whole number from 18 to 120")).to_have_count(int(is_refused))
        expect(page.locator("#risk")).to_have_count(int(not is_refused))
        expect(page.locator('[name="factor:age"]')).to_have_value(value)

    origin = address.partition("/?")[0]
    for path, heading in (
        ("docs", "JSON API"),
        ("worklist/index.html", "To call"),
        ("reports/stays-monitoring.html", "Monitoring"),
    ):
        page.goto(f"{origin}/{path}")
        expect(page.locator("h1")).to_contain_text(heading)
    assert not errors
    assert all(url.startswith(origin) for url in requests)


def test_a_failed_look_up_keeps_what_was_typed(page, address, client):
    typed = {"lace": "15", "bnp_last": "900", "disposition": "SNF", "payer": "Barter"}
    page.goto(address)
    page.get_by_role("link", name="Stays").click()
    page.locator("summary").click()
    for name, value in typed.items():
        page.locator(f'[name="factor:{name}"]').fill(value)
    page.get_by_label("Start from a patient").fill("nobody")
    # A new id is looked up by either button, and a failed one again by Enter.
    for press in (
        page.get_by_role("button", name="Predict").click,
        lambda: page.press("[name=look_up]", "Enter"),
    ):
        with page.expect_navigation():
            press()
        expect(page.get_by_text("has no episode with that id")).to_be_visible()
        expect(page.get_by_label("Start from a patient")).to_have_value("nobody")
        expect(page.locator("#risk")).to_have_count(0)
    for name, value in typed.items():
        expect(page.locator(f'[name="factor:{name}"]')).to_have_value(value)

    page.get_by_role("button", name="Predict").click()
    expect(page.locator("#risk")).to_have_text(
        f"{client.post(PREDICT, json={'factors': typed}).json()['risk']:.1%}"
    )
    expect(page.locator("#rare li")).to_have_text(["Payer: barter"])
    expect(page.locator("#assumed")).to_contain_text("taken to be typical")


def test_a_patients_id_finds_their_listed_episode_or_else_their_latest(finished_project, client):
    ((listed, encounter, risk),) = warehouse(
        finished_project,
        "SELECT patient_id, encounter_id, risk_at_discharge FROM results.worklist WHERE rank = 1",
    )
    ((unlisted, latest, first),) = warehouse(
        finished_project,
        """SELECT patient_id, arg_max(encounter_id, predicted_at), arg_min(encounter_id, predicted_at)
        FROM cohorts.stays ANTI JOIN results.worklist USING (patient_id)
        GROUP BY ALL ORDER BY count(*) DESC, patient_id LIMIT 1""",
    )

    def ask(**ids):
        return client.post(PREDICT, json=ids)

    answer = ask(patient_id=listed).json()
    assert (answer["encounter_id"], answer["risk"]) == (encounter, pytest.approx(risk, abs=1e-6))
    assert (
        ask(patient_id=unlisted).json() == ask(encounter_id=latest).json() != ask(encounter_id=first).json()
    )
    assert ask(patient_id=unlisted, encounter_id=first).json()["encounter_id"] == first
    for ids in (
        {"patient_id": "nobody"},
        {"patient_id": " "},
        {"patient_id": listed, "encounter_id": latest},
    ):
        assert ask(**ids).status_code == 422
    page = client.post("/form/stays", data={"look_up_patient": unlisted}).text
    assert latest in page
    assert "It is not on the worklist" in page


def test_the_form_and_the_api_treat_an_absent_factor_alike(client):
    risks = set()
    for fields, factors in (
        ({}, {}),
        ({"factor:lace": "", "factor:disposition": ""}, {}),
        ({"factor:lace": "(not recorded)"}, {"lace": None}),
        ({"factor:lace": "19"}, {"lace": 19}),
    ):
        answer = client.post(PREDICT, json={"factors": factors | {"age": 80}}).json()
        page = client.post("/form/stays", data=fields | {"factor:age": "80"}).text
        assert f'id="risk">{answer["risk"]:.1%}<' in page
        is_assumed = "LACE" in re.search('id="assumed".*?</p>', page, re.DOTALL)[0]
        assert is_assumed == ("lace" in answer["assumed_typical"]) == ("lace" not in factors)
        risks.add(answer["risk"])
    assert len(risks) > 1


@pytest.mark.parametrize("number", ["NaN", "Infinity", "-Infinity", "1e999", r'"\ud800"'])
def test_a_number_that_is_not_finite_or_half_a_character_gets_422(client, number):
    for body in (
        '{"factors": {"age": ?}}',
        '{"factors": {"payer": ?}}',
        '{"factors": {"medications": [?]}}',
        '{"encounter_id": ?}',
        '{"age": ?}',
    ):
        headers = {"Content-Type": "application/json"}
        assert client.post(PREDICT, content=body.replace("?", number), headers=headers).status_code == 422
    assert client.post("/form/stays", data={"factor:age": number}).status_code == 422


def test_a_file_is_read_as_an_extract_is_and_its_rare_values_are_named(finished_project, patient, tmp_path):
    def score(status=0, **columns):
        rows = pl.concat([patient[3]] * 3).with_columns(pl.col(pl.List(pl.String)).list.join("; "))
        rows.with_columns(pl.Series(*column) for column in columns.items()).write_csv(tmp_path / "rows.csv")
        return readmit("score", tmp_path / "rows.csv", finished_project, "--study", "stays", status=status)

    printed = score(
        disposition=["facility", "SNF", "03"],
        diagnosis_codes=["icd10:I50", "i50.9", "I5023; Q90.9"],
    )
    rows = scored_rows(printed)
    assert rows[0] == rows[1]
    assert ["Q90" in row["rare_values"] for row in rows] == [False, False, True]
    assert re.search("doesn't know: [13] of 3", printed)
    refusal = score(status=1, sex=["F", "banana", "M"])
    assert "sex: expected female, male or other (in 1 rows; the first is row 2)" in refusal
    assert "banana" not in refusal


def test_every_row_of_the_features_scores_as_it_is(finished_project):
    model = load_model(finished_project, "stays")
    features = read_frame(finished_project / "output/current/studies/stays/features.parquet")
    assert model.score(features)["risk"].to_list() == model.score_features(features)["risk"].to_list()


def test_a_scorer_that_was_described_without_whole_numbers_or_allowed_values_still_scores(project, patient):
    file = project / "output/current/studies/stays/scorer/scorer.json"
    about = json.loads(file.read_text())
    released = ("name", "title", "kind", "typical", "levels", "low", "high")
    file.write_text(
        json.dumps(about | {"factors": [{key: each[key] for key in released} for each in about["factors"]]})
    )
    write_manifest((project / "output/current").resolve())
    client = client_of(project)
    assert client.post(PREDICT, json={"encounter_id": patient[0]}).json()["risk"] == pytest.approx(
        patient[1], abs=1e-6
    )
    assert "expected female, male or other" in client.post(PREDICT, json={"factors": {"sex": "banana"}}).text


def test_nothing_is_served_without_the_token_or_under_another_name(address):
    origin, token = re.fullmatch(r"(http://127\.0\.0\.1:\d+)/\?token=(.{20,})", address).groups()
    with httpx2.Client(base_url=origin, trust_env=False) as browser:
        for path in ("/", "/worklist/worklist.csv", "/api/studies", "/openapi.json", "/?token=wrong"):
            assert browser.get(path).status_code == 401
        allowed = {"Authorization": f"Bearer {token}"}
        assert browser.get("/worklist/worklist.csv", headers=allowed).status_code == 200
        assert browser.get("/", headers=allowed | {"Host": "elsewhere.example"}).status_code == 400
        for path in ("/reports/..%2Fwarehouse.duckdb", "/studies/stays", "/warehouse.duckdb"):
            assert browser.get(path, headers=allowed).status_code == 404


@pytest.mark.parametrize(
    ("factors", "problem"),
    [
        ({"age": 17}, "expected a whole number from 18 to 120"),
        ({"emergency_visits_365d": 2.5}, "expected a whole number from 0 up"),
        ({"sex": "banana"}, "expected female, male or other"),
        ({"disposition": "banana"}, "expected home, home_health, facility"),
        ({"disposition": ["home", "facility"]}, "expected one value"),
        ({"diagnosis_codes": ["I50.9", "banana"]}, "expected a code such as R50.9"),
        ({"sbp_last": "high"}, "expected a number from 0 to 375"),
        ({"agee": 70}, 'Did you mean "age"?'),
    ],
)
def test_the_api_says_what_it_expected(client, factors, problem):
    answer = client.post(PREDICT, json={"factors": factors})
    assert answer.status_code == 422
    assert problem in answer.json()["detail"][next(iter(factors))]


def test_people_who_ask_at_once_each_get_their_own_answer(client):
    def ask(number):
        given = {"age": 60 + number, "lace": number, "disposition": ("SNF", "Home", "nowhere")[number % 3]}
        return client.post(PREDICT, json={"factors": given}).text

    with ThreadPoolExecutor(12) as people:
        together = list(people.map(ask, range(12)))
    assert together == list(map(ask, range(12)))
    assert len(set(together)) == 9


def test_the_api_says_which_factors_it_assumed_and_takes_a_value_in_words(client):
    answers = [
        client.post(PREDICT, json={"factors": {"disposition": given}}).json()
        for given in ("facility", "SNF", "home")
    ]
    assert answers[0] == answers[1] != answers[2]
    assert "age" in answers[0]["assumed_typical"]
    assert "disposition" not in answers[0]["assumed_typical"]
    assert client.post("/api/studies/rare/predict", json={}).status_code == 404


def test_the_reports_cautions_reach_those_who_act_on_the_model(client, project):
    caution = "Rests on too few events"
    for page in ("reports/stays.html", "worklist/index.html"):
        assert caution in (project / "output/current" / page).read_text()
    assert caution in client.get("/form/stays").text
    assert caution.lower() in readmit("run", project)


def test_a_file_that_lacks_a_factor_is_refused(finished_project, tmp_path):
    write_files(tmp_path, {"rows.csv": "age\n70\n"})
    assert "lace: there is no such column" in readmit(
        "score", tmp_path / "rows.csv", finished_project, "--study", "stays", status=1
    )


def test_a_new_release_is_served_without_a_restart(project):
    client = client_of(project)
    assert client.post(PREDICT, json={}).json()["model_id"].startswith("0001")
    readmit("run", project, "--retrain")
    assert client.post(PREDICT, json={}).json()["model_id"].startswith("0002")


def test_a_model_whose_probe_rows_no_longer_match_is_not_served(project):
    file = project / "output/current/studies/stays/scorer/probes.parquet"
    pl.read_parquet(file.read_bytes()).with_columns(pl.col("__risk") + 0.01).write_parquet(file)
    write_manifest((project / "output/current").resolve())
    assert client_of(project).post(PREDICT, json={}).status_code == 503
    with pytest.raises(ReadmitError, match="refits it"):
        load_model(project, "stays")


def test_a_prepared_tables_unlabelled_rows_are_its_worklist_and_score_the_same_from_a_file(tmp_path):
    rows = visits().with_columns(returned=pl.when(pl.int_range(pl.len()) >= 40).then("returned"))
    new = rows.head(40).with_columns(pl.col("ward").str.to_uppercase()).rename({"id": "encounter_id"})
    files = {"visits.csv": rows.write_csv(), "new.csv": new.write_csv(separator=";")}
    write_files(
        tmp_path,
        files | {"readmit.toml": 'effort = "quick"', "studies/own.toml": 'recipe = "yardsticks"' + TABLE},
    )
    readmit("run", tmp_path)
    listed = dict(warehouse(tmp_path, "SELECT encounter_id, risk FROM results.worklist"))
    scored = dict(
        load_model(tmp_path, "own").score(tmp_path / "new.csv").select("encounter_id", "risk").rows()
    )
    assert len(listed) == new["patient"].n_unique()
    assert listed == pytest.approx({name: scored[name] for name in listed}, abs=1e-6)


@pytest.mark.scenario
def test_a_window_study_and_the_small_rule_score_the_same_everywhere(tmp_path):
    readmit("simulate", tmp_path, "--patients", 4000)
    studies = {
        "studies/windows.toml": 'extends = "heart_failure_windows"\nrecipe = "yardsticks"',
        "studies/children.toml": 'extends = "pediatric_revisit_72h"',
        "readmit.toml": 'studies = ["windows", "children"]\n' + (tmp_path / "readmit.toml").read_text(),
    }
    readmit("run", write_files(tmp_path, studies))
    client = client_of(tmp_path)
    for study in ("windows", "children"):
        listed = client.get(f"/api/studies/{study}/worklist").json()
        assert listed
        for row in listed[:5]:
            answer = client.post(
                f"/api/studies/{study}/predict", json={"encounter_id": row["encounter_id"]}
            ).json()
            assert (answer["risk"], answer["judgement"]) == (
                pytest.approx(row["risk" if study == "windows" else "risk_at_discharge"], abs=1e-6),
                row["judgement"],
            )
    assert row["judgement"] in ("return", "no return", "reserved")

    windows, children = (load_model(tmp_path, study) for study in ("windows", "children"))
    risks = [windows.predict({"checkpoint_days": day})["risk"] for day in (0, 10, 29)]
    assert risks[0] > risks[1] > risks[2] > 0
    with (tmp_path / "extract/census.csv").open() as census:
        last_count = max(
            (row for row in csv.DictReader(census) if row["site"] == "north"),
            key=lambda row: row["counted_at"],
        )
    assert children.predict({"site": "North"})["looked_up"]["census_beds_free"] == float(
        last_count["beds_free"]
    )
    form = client.get(f"/form/children?encounter_id={row['encounter_id']}").text
    assert "judgement" not in form.partition('class="figures"')[2].partition("</dl>")[0]
    assert 'id="judgement"' in form
    with pytest.raises(ReadmitError, match="site: expected one of"):
        children.predict({"site": None})
    for study, factors in (("children", {"age": 85}), ("windows", {"checkpoint_days": 2.5})):
        answer = client.post(f"/api/studies/{study}/predict", json={"factors": factors})
        assert (answer.status_code, answer.json()["detail"].keys()) == (422, factors.keys())
