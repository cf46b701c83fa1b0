"""The simulated hospital's staged rows as they would have arrived, night by night, in one database."""

from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from readmit_dag.cli.demo import simulate_project
from readmit_dag.database import connect
from readmit_dag.feeds.comparison import compare
from readmit_dag.feeds.profiling import Feed, take_profile
from readmit_dag.feeds.verdict import judge
from readmit_dag.pipeline.graph import Graph
from readmit_dag.pipeline.step import Run
from readmit_dag.settings.project import load_project
from tests.support import build

FIRST_NIGHT = date(2024, 10, 2)
HOLIDAYS = (
    "['2024-07-04', '2024-09-02', '2024-10-14', '2024-11-28', '2024-11-29', '2024-12-24', '2024-12-25']"
)
MACROS = f"""
    CREATE TEMP MACRO drawn(id, purpose) AS hash(id, purpose, getvariable('seed')) % 100000 / 100000;
    CREATE TEMP MACRO is_holiday(day) AS list_contains({HOLIDAYS}::DATE[], day);
    CREATE TEMP MACRO is_off(day) AS isodow(day) > 5 OR is_holiday(day);
    CREATE TEMP MACRO working_day(day) AS
        day + list_filter([0, 1, 2, 3, 4], lambda later: NOT is_off(day + later))[1];
"""
# Clinics all but close at weekends. One encounter in twenty comes late, and one in a hundred is withdrawn.
ENCOUNTERS = """
    SELECT
        *,
        started_at::DATE AS _day,
        if(drawn(encounter_id, 'late') < 0.05, 1 + (drawn(encounter_id, 'by') * 2)::INT, 0) AS _late,
        _day + _late AS _arrives,
        ended_at::DATE + _late AS _closes,
        working_day(_closes + (drawn(encounter_id, 'coded') * 7)::INT) AS _coded,
        if(drawn(encounter_id, 'withdrawn') < 0.01, _day + 4, DATE '9999-01-01') AS _withdrawn
    FROM staged
    WHERE drawn(encounter_id, 'kept') < (0.9 + 0.1 * drawn(_day, 'weather')) * CASE
        WHEN kind = 'outpatient' THEN CASE WHEN is_holiday(_day) THEN 0 WHEN is_off(_day) THEN 0.15 ELSE 1 END
        WHEN is_holiday(_day) THEN 0.6
        WHEN is_off(_day) THEN 0.8
        ELSE 1
    END
"""
# A death outside hospital is heard of up to three weeks later.
PATIENTS = """
    SELECT
        staged.*,
        death_at::DATE + if(has_died, 0, (drawn(patient_id, 'heard') * 21)::INT) AS _heard,
        _arrives,
        _day
    FROM staged
    JOIN (
        SELECT
            patient_id, min(_arrives) AS _arrives, max(_day) AS _day,
            bool_or(disposition = 'died') AS has_died
        FROM all_encounters GROUP BY patient_id
    ) USING (patient_id)
"""
EVENTS = """
    SELECT
        staged.*,
        coalesce(visit._day, {time}::DATE) AS _day,
        coalesce(visit._withdrawn, DATE '9999-01-01') AS _withdrawn,
        {arrives} AS _arrives
    FROM staged
    LEFT JOIN all_encounters AS visit ON visit.encounter_id = {encounter_id}
    WHERE {encounter_id} IS NULL OR visit._day IS NOT NULL
"""
# The export holds two years, and is cut each night or on the first of each month.
WINDOWS = {
    "nightly": "$night - 730",
    "monthly": "date_trunc('month', $night - 730)::DATE",
    "never": "DATE '2000-01-01'",
}
TONIGHT = {
    "encounters": """
        SELECT * REPLACE (
            if(_closes <= $night, ended_at, NULL) AS ended_at,
            if(_closes <= $night, disposition, NULL) AS disposition
        )
        FROM all_encounters WHERE _withdrawn > $night""",
    "patients": "SELECT * REPLACE (if(_heard <= $night, death_at, NULL) AS death_at) FROM all_patients",
    "census": "FROM all_census",
}


def staged_hospital(folder, patients):
    simulate_project(folder, patients)
    checked = Graph(Run(load_project(folder)), reads_all=True).checked
    return {name: build(step) for name, step in checked.staged.items()}


class Replay:
    """Each night's profile is judged as a run would judge it, and is kept if it passes."""

    def __init__(self, project, database, staged, rolls):
        self.project, self.database, self.staged, self.window = project, database, staged, WINDOWS[rolls]
        self.nights = []
        database.execute(MACROS)
        for name in sorted(staged, key=lambda name: name != "encounters"):
            time = f"staged.{staged[name].table.own_time}"
            untimed = "_coded" if name == "diagnoses" else "_closes"
            arrives = f"coalesce({time}::DATE + coalesce(_late, 0), {untimed})"
            rules = {
                "encounters": ENCOUNTERS,
                "patients": PATIENTS,
                "census": "SELECT *, counted_at::DATE AS _day, _day AS _arrives FROM staged",
            }
            database.view("staged", staged[name].rows_query())
            encounter_id = "staged.encounter_id" if "encounter_id" in staged[name].table.names else "NULL"
            events = EVENTS.format(time=time, arrives=arrives, encounter_id=encounter_id)
            database.table(f"all_{name}", rules.get(name, events))

    def profile(self, night, faults=None, rejects=None):
        """By table, `faults` has a query over `sound`, and `rejects` a condition on the rows to reject."""
        database, feeds = self.database, []
        database.set(night=night)
        for name, step in self.staged.items():
            rows = TONIGHT.get(name, f"FROM all_{name} WHERE _withdrawn > $night")
            rows = f"FROM ({rows}) WHERE _arrives <= $night AND _day >= {self.window}"
            rows = f"WITH sound AS ({rows}) {(faults or {}).get(name, 'FROM sound')}"
            columns = ", ".join(step.summary["columns"])
            # As in the simulated files, a few encounters are rejected on any night.
            usual = "drawn(encounter_id, 'dirt') < 0.003" if name == "encounters" else "false"
            is_rejected = f"coalesce({usual} OR {(rejects or {}).get(name, 'false')}, false)"
            database.view(name, f"SELECT {columns} FROM ({rows}) WHERE NOT {is_rejected}")
            database.view(
                f"read_{name}", f"SELECT *, false AS deleted, NULL::TIMESTAMPTZ AS updated_at FROM {name}"
            )
            database.view(
                f"rejected_{name}",
                f"""SELECT 'unreadable' AS reason, to_json(struct_pack({columns}))::VARCHAR AS row
                    FROM ({rows}) WHERE {is_rejected}""",
            )
            filled = database.row(f"SELECT count(*) AS _rows, count(COLUMNS(*)) FROM {name}")
            feeds.append(Feed(step.table, filled.pop("_rows"), filled))
        latest = "SELECT epoch(max(started_at)) FROM encounters WHERE kind <> 'outpatient' AND NOT planned"
        latest_at = datetime.fromtimestamp(database.value(latest), self.project.zone)
        project = replace(self.project, settings=self.project.settings.model_copy(update={"as_of": night}))
        return take_profile(database, project, feeds, latest_at)

    def judge(self, profile, accept=False):
        def comparison(tonight, accepted):
            earlier = [night.profile for night in self.nights[-56:]]
            return compare(tonight, earlier, accepted, self.project.settings.checks)

        now = datetime.combine(profile.day + timedelta(1), time(2), self.project.zone)
        verdict = judge(self.project, profile, next(reversed(self.nights), None), comparison, now, accept)
        if not verdict.stops:
            self.nights.append(verdict.night)
        return verdict


@contextmanager
def replay_of(staged, seed=0, rolls="nightly"):
    project = staged["patients"].project
    with connect(project, {"seed": seed}) as database:
        yield Replay(project, database, staged, rolls)
