"""Arms, through nights with a merge, a deletion, and outcomes."""

import re

import polars as pl
import pytest

from readmit_dag.outreach.impact import impact
from readmit_dag.settings.project import load_project
from tests.serving.servers import add_settings, client_of
from tests.support import as_csv, readmit, warehouse, write_files
from tests.training.tables import visits

pytestmark = pytest.mark.scenario
NAMES = [f"n{number:02}" for number in range(40)]


def add_patients(project):
    """Each has a stay with heart failure that ends on the last day. The study flags nearly everyone."""
    stays = "".join(
        f"s_{name},{name},inpatient,2024-12-27 08:00,2024-12-31 10:00,home,Ward 9\n" for name in NAMES
    )
    files = {
        "patients_2.csv": "patient_id,birth_date\n" + "".join(f"{name},1940-01-01\n" for name in NAMES),
        "encounters_2.csv": f"encounter_id,patient_id,kind,started_at,ended_at,disposition,unit\n{stays}",
        "diagnoses_2.csv": "patient_id,encounter_id,code,rank\n"
        + "".join(f"{name},s_{name},I50.9,1\n" for name in NAMES),
    }
    write_files(project / "extract", files)
    study = project / "studies/stays.toml"
    study.write_text(study.read_text() + "[threshold]\nshare = 0.999\n")


def arms(project):
    return dict(warehouse(project, "SELECT patient_id, arm FROM results.flags WHERE arm IS NOT NULL"))


def everything_listed(project):
    client = client_of(project)
    addresses = (
        "index.html?status=all&page=all",
        "to-call.csv?status=all",
        "worklist.csv",
        "../api/studies/stays/worklist",
    )
    return [
        str(warehouse(project, "FROM results.worklist")),
        *(
            (project / "output/current/worklist" / name).read_text()
            for name in ("index.html", "worklist.csv")
        ),
        *(client.get(f"/worklist/{address}").text for address in addresses),
    ]


def test_arms_are_kept_through_a_merge_and_compared_as_assigned(project):
    assert arms(project) == {}
    add_patients(project)
    add_settings(project, "[worklist]\nhold_back = 0.5")
    readmit("run", project, "--accept")
    first = arms(project)
    held, on_list = ([name for name in NAMES if first[name] == arm] for arm in ("held_back", "listed"))
    for text in everything_listed(project):
        assert sorted(set(re.findall(r"\bn\d\d\b", text))) == on_list
    client = client_of(project)
    assert "Held back at random" in client.get(f"/worklist/patient?id={held[0]}").text
    page = client.get("/worklist/index.html?status=new&unit=Ward+9").text
    assert page.count("Yesterday</strong>: Heart failure") == len(on_list)
    for name in on_list[:3]:
        client.post("/api/calls", json={"patient_id": name, "outcome": "reached", "note": f"about {name}"})

    # One of each arm is merged into a new record, and one that was called is deleted.
    changes = f"""
        patient_id    birth_date  merged_into  deleted
        new_held      1940-01-01  -            -
        new_listed    1940-01-01  -            -
        {held[0]}     1940-01-01  new_held     -
        {on_list[0]}  1940-01-01  new_listed   -
        {on_list[1]}  1940-01-01  -            true
    """
    later = f"""
        encounter_id  patient_id    kind       started_at        ended_at          disposition
        visit         {on_list[2]}  emergency  2024-12-31 20:00  2024-12-31 22:00  home
        before        {held[1]}     inpatient  2024-12-31 21:00  2024-12-31 23:00  home
        late          {on_list[4]}  inpatient  2024-12-26 08:00  2024-12-27 07:00  transferred
    """
    write_files(project / "extract", {"patients_3.csv": as_csv(changes), "encounters_3.csv": as_csv(later)})
    readmit("run", project, "--accept")
    assert (arms(project)["new_held"], arms(project)["new_listed"]) == ("held_back", "listed")
    for text in everything_listed(project):
        assert ("new_held" in text, "new_listed" in text) == (False, True)
    page = client.get("/worklist/index.html?status=reached").text
    assert "new_listed" in page
    assert "Emergency visit on 31 Dec, went home" in page
    assert sorted(warehouse(project, "SELECT patient_id, note FROM results.calls")) == [
        (on_list[2], f"about {on_list[2]}"),
        ("new_listed", f"about {on_list[0]}"),
    ]
    calls = [len(client.get(f"/api/calls?patient_id={name}").json()) for name in ("new_listed", *on_list[:2])]
    assert calls == [1, 1, 0]
    # The late record gives its episode another id, and no second flag.
    assert warehouse(
        project, f"SELECT encounter_id FROM results.worklist WHERE patient_id = '{on_list[4]}'"
    ) == [("late",)]
    assert warehouse(project, f"SELECT count(*) FROM results.flags WHERE patient_id = '{on_list[4]}'") == [
        (1,)
    ]

    # The windows close. A return before the assignment is no outcome of it.
    returns = pl.DataFrame({"patient_id": [*held[2:5], on_list[3]]}).with_columns(
        encounter_id=pl.format("r_{}", "patient_id"),
        kind=pl.lit("inpatient"),
        started_at=pl.lit("2025-01-10 08:00"),
        ended_at=pl.lit("2025-01-12 08:00"),
    )
    returns.write_csv(project / "extract/encounters_4.csv")
    settings = (project / "readmit.toml").read_text()
    write_files(project, {"readmit.toml": settings.replace("2024-12-31", "2025-02-01")})
    readmit("run", project, "--accept")
    outcomes = """SELECT arm, count(had_event), count_if(had_event) FROM results.flags
                  WHERE encounter_id LIKE 's\\_n%' ESCAPE '\\' GROUP BY arm ORDER BY arm"""
    assert warehouse(project, outcomes) == [("held_back", len(held) - 1, 3), ("listed", len(on_list) - 1, 1)]
    # A call after the return is no call for the discharge before it.
    client.post("/api/calls", json={"patient_id": on_list[3], "outcome": "reached"})
    assert impact(load_project(project), project / "output/current")["stays"]["reach"][-1]["is_reached"] == 2
    page = client.get("/worklist/impact.html").text
    assert all(words in page for words in ("Not enough patients yet", "95% interval", "more are needed"))
    assert "Before and after" not in page


def test_a_prepared_tables_row_numbers_are_not_taken_for_people(tmp_path):
    rows = visits().drop("id").unique("patient", keep="first", maintain_order=True)
    open_rows = rows.with_columns(returned=pl.when(pl.int_range(pl.len()) >= 40).then("returned"))
    study = 'recipe = "yardsticks"\n[table]\npath = "visits.csv"\npatient = "patient"\nlabel = "returned"\n'
    files = {"readmit.toml": 'effort = "quick"', "studies/own.toml": study + "[threshold]\nshare = 0.999"}
    readmit("run", write_files(tmp_path, files | {"visits.csv": open_rows.write_csv()}))
    client, first = client_of(tmp_path), set(warehouse(tmp_path, "SELECT patient_id FROM results.flags"))
    (called,) = max(first)
    client.post("/api/calls", json={"patient_id": called, "outcome": "reached"})

    others = open_rows.head(10).with_columns(patient=pl.format("new {}", "patient"))
    write_files(tmp_path, {"visits.csv": pl.concat([others, open_rows], how="vertical_relaxed").write_csv()})
    readmit("run", tmp_path)
    flagged = warehouse(tmp_path, "SELECT patient_id FROM results.worklist WHERE is_flagged")
    flags = warehouse(tmp_path, "SELECT patient_id FROM results.flags WHERE had_event IS NULL")
    assert sorted(flags) == sorted(first | set(flagged))
    assert len(flags) > len(first)
    assert f">{called}</a>" in client.get("/worklist/index.html?status=reached").text
    found = impact(load_project(tmp_path), tmp_path / "output/current")["own"]
    assert found["reach"][0]["is_reached"] == 1
