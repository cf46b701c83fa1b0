import json
import re

import openpyxl
import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.reports.reading import assert_fit_a_phone, faults_on_a_phone, verdict_on
from tests.support import ROOT, chromium, example, readmit, warehouse, write_files
from tests.training.tables import TABLE

pytestmark = pytest.mark.slow


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        yield chromium(playwright)


def opened(browser, path):
    """The page, once it has loaded with no error, no request and no figure that failed to compute."""
    page, trouble = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: request.url != path.as_uri() and trouble.append(request.url))
    page.goto(path.as_uri())
    assert trouble == []
    assert path.stat().st_size < 3_000_000
    assert not re.search(r"\b(nan|NaN|inf|null|undefined)\b|>None<", page.inner_html("main"))
    for chart in page.locator("svg").all():
        assert chart.bounding_box()["height"] > 100
        assert chart.locator(".role-mark > *").count() > 0
    assert faults_on_a_phone(browser, path) == []
    return page


def reports(project):
    return project / "output/current/reports"


def cells(project):
    book = openpyxl.load_workbook(reports(project) / "results.xlsx")
    return {sheet.title: list(sheet.rows) for sheet in book}


def test_every_page_opens_offline_with_every_chart(reported, browser):
    pages = {path.stem: opened(browser, path) for path in reports(reported).glob("*.html")}
    assert {"index", "data-quality", "own"} <= pages.keys()
    assert verdict_on(reports(reported) / "own.html") == "Use it"
    assert [chart.get_attribute("aria-label") for chart in pages["own"].locator("svg").all()] == [
        "Outcome rate by month",
        "ROC curve",
        "Precision-recall curve",
        "Calibration curve",
        "Decision curve",
    ]
    assert [found["id"] for page in pages.values() for found in Axe().run(page).response["violations"]] == []
    assert all("Simulated data" in page.inner_text("main") for page in pages.values())
    assert "Simulated data" in cells(reported)["about"][0][0].value
    links = [link.get_attribute("href") for link in pages["index"].locator("a").all()]
    assert all((reports(reported) / link).exists() for link in links)


def test_the_slider_moves_the_confusion_matrix_to_what_the_predictions_give(reported, browser):
    page, seen = opened(browser, reports(reported) / "own.html"), set()
    held_out = "SELECT label FROM results.predictions WHERE is_chosen AND split = 'test' ORDER BY risk DESC"
    labels = [label for (label,) in warehouse(reported, held_out)]
    for key in ("Home", "ArrowRight", "End"):
        page.get_by_label("Share flagged").press(key)
        caught, alarms, missed, cleared = (
            int(page.inner_text(f"[data-text={name}]"))
            for name in ("caught", "false_alarms", "missed", "cleared")
        )
        flagged, others = labels[: caught + alarms], labels[caught + alarms :]
        assert (caught, missed, cleared) == (sum(flagged), sum(others), others.count(0))
        seen.add(caught)
    assert len(seen) == 3
    assert float(page.inner_text("[data-text=calls_per_100]")) == round(100 * len(flagged) / len(labels))
    page.get_by_text("All studies").click()
    page.go_back()
    steps = json.loads(page.get_attribute("#slider", "data-steps"))
    step = steps[int(page.get_by_label("Share flagged").input_value())]
    expect(page.locator("[data-text=caught]")).to_have_text(step["caught"])


def test_markup_and_formulas_in_names_stay_text(reported, browser, wards):
    page = opened(browser, reports(reported) / "own.html")
    assert all(name in page.inner_text("main") for name in [*wards, "<b>noise</b>"])
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    written = [cell for rows in cells(reported).values() for row in rows for cell in row]
    assert set(wards) <= {cell.value for cell in written}
    assert not any(cell.data_type == "f" or (cell.hyperlink and cell.hyperlink.target) for cell in written)


def test_reports_hold_no_rows_and_the_workbook_all_the_other_tables(reported):
    tables = warehouse(reported, "SELECT name, column_names FROM (SHOW ALL TABLES) WHERE schema = 'results'")
    aggregates = {
        name
        for name, columns in tables
        if "encounter_id" not in columns and warehouse(reported, f"FROM results.{name} LIMIT 1")
    }
    sheets = cells(reported)
    assert {name for name in sheets if not name.startswith(("about", "quality"))} == aggregates
    contents = {row[0].value: row[1].value for row in sheets["about"] if row[0].hyperlink}
    assert list(contents) == list(sheets)[1:]
    assert all(contents.values())
    texts = json.dumps([[str(cell.value) for row in rows for cell in row] for rows in sheets.values()])
    assert not re.search(r"\bv\d{2,4}\b", texts + (reports(reported) / "own.html").read_text())


def test_what_drives_risk_is_what_the_rows_were_made_from(reported):
    drivers = warehouse(reported, "SELECT feature, raised_by FROM results.drivers ORDER BY risk_moved DESC")
    assert [name for name, _ in drivers[:3]] == ["pulse", "visits", "site"]
    assert drivers[0][1] == drivers[1][1] == "Higher values"
    assert drivers[2][1].startswith("<img")


def test_a_leak_and_a_relation_that_ends_are_called_out(tmp_path, write_table_project):
    # The column gives the label away until near the end, and then means nothing.
    bed = (
        pl.when(pl.int_range(pl.len()) < 0.85 * pl.len())
        .then("returned")
        .otherwise(pl.col("patient") % 5 == 0)
    )
    project = write_table_project(tmp_path, change=lambda rows: rows.with_columns(bed_booked=bed.cast(int)))
    assert "likely leak. Alone, this nearly tells the outcome: Bed booked." in readmit("run", project)
    for page in ("own.html", "index.html"):
        text = (reports(project) / page).read_text()
        assert "Likely leak" in text
        assert "Weaker over time" in text or "Fails on the latest months" in text
    assert verdict_on(reports(project) / "own.html") == "Do not use it yet"


def test_a_small_hospitals_pages_and_lists_fit_a_phone_and_agree(finished_project, browser):
    pages = {
        path.relative_to(reports(finished_project).parent).as_posix(): faults_on_a_phone(browser, path)
        for folder in ("reports", "worklist")
        for path in reports(finished_project).with_name(folder).glob("*.html")
    }
    assert {
        "reports/stays-monitoring.html",
        "worklist/index.html",
        "worklist/inpatients.html",
    } <= pages.keys()
    assert {name: faults for name, faults in pages.items() if faults} == {}
    assert verdict_on(reports(finished_project) / "stays.html") == "Use it"
    assert verdict_on(reports(finished_project) / "rare.html") == "Do not use it yet"


@pytest.mark.scenario
def test_a_list_says_that_a_losing_model_ranks_it_until_the_manuals_lines_are_added(
    tmp_path, write_table_project
):
    rule, table = 'feature_sets.rule = ["pulse", "site"]\n', f'{TABLE}time = "seen"'
    losing = """recipe = "yardsticks"
        feature_sets.weak = ["visits"]
        candidates.logistic = { model = "logistic", features = "weak" }
        candidates.xgboost = { model = "xgboost", features = "weak" }
        candidates.rule = { model = "logistic", features = "rule", competes = false }
    """
    unlabelled = pl.when(pl.int_range(pl.len()) < pl.len() - 20).then("returned")
    project = write_table_project(tmp_path, losing + rule + table, lambda rows: rows.with_columns(unlabelled))
    listed = "SELECT DISTINCT split_part(reasons, ':', 1) FROM results.worklist WHERE reasons <> ''"
    printed = readmit("run", project)
    assert "own: use the simple rule instead; " in printed
    assert "patients are still ranked by the model." in printed
    assert verdict_on(reports(project) / "own.html") == "Use the simple rule instead"
    assert warehouse(project, listed) == [("Visits",)]
    assert "The rule&#39;s held-out AUROC" in (reports(project) / "own.html").read_text()
    assert_fit_a_phone(*project.glob("output/current/[rw]*/*.html"))

    (lines,) = re.findall(r"```toml\n(recipe = .*?)```", (ROOT / "docs/reports.md").read_text(), re.DOTALL)
    printed = readmit("run", write_files(project, {"studies/own.toml": lines + rule + table}))
    assert re.search(r"own +3,000 +\d+ +Simple rule ", printed)
    assert "patients are ranked by the simple rule." in printed
    assert verdict_on(reports(project) / "own.html") == "Use the simple rule instead"
    assert ("Pulse",) in warehouse(project, listed)
    assert ("Visits",) not in warehouse(project, listed)


@pytest.fixture
def mimic(tmp_path):
    project = example("mimic-iv-demo", tmp_path)
    readmit("run", project, "--study", "ed_revisit_72h", "--study", "triage_admission")
    return project


@pytest.mark.scenario
def test_the_mimic_demo_reads_well_and_its_few_events_are_hidden(mimic, browser):
    texts = {path.stem: opened(browser, path).inner_text("main") for path in reports(mimic).glob("*.html")}
    assert verdict_on(reports(mimic) / "triage_admission.html") == "Do not use it yet"
    assert "The number of returns is hidden" in texts["ed_revisit_72h"]
    assert not re.search(r"[a-z]_[a-z]", texts["triage_admission"].partition("Study triage_admission")[0])
    counts = (
        "rows",
        "events",
        "episodes",
        "patients",
        "labelled",
        "missing",
        "outlying",
        "staged",
        "rejected",
    )
    for headers, *rows in cells(mimic).values():
        columns = [number for number, header in enumerate(headers) if header.value in counts]
        assert not [row for row in rows for column in columns if row[column].value in range(1, 11)]
