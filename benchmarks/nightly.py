"""A night's cost beside the first full run's, and how soon the form answers, on the simulated hospital.

python -m benchmarks.nightly [--patients 100000]
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

from fastapi.testclient import TestClient

from readmit_dag.serving.app import create_app
from readmit_dag.settings.project import load_project
from tests.acceptance.nights import Nights


def cpu_seconds_of_a_run(folder):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    command = [sys.executable, "-c", "from readmit_dag.cli.main import app; app()", "run", folder]
    subprocess.run(command, check=True)
    return used() - before


def time_the_form(folder):
    project = load_project(folder)
    client = TestClient(create_app(project, "t"), "http://127.0.0.1", headers={"Authorization": "Bearer t"})
    for study in project.studies:
        encounter = next(iter(client.get(f"/api/studies/{study}/worklist").json()), None)
        seconds = []
        for _ in range(5 if encounter else 0):
            started = time.process_time()
            client.post(f"/form/{study}", data={"look_up": encounter["encounter_id"]}).raise_for_status()
            seconds.append(time.process_time() - started)
        if seconds:
            print(f"form for {study}: {statistics.median(seconds):.2f} s CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as scratch:
        nights = Nights(Path(scratch), parser.parse_args().patients)
        nights.deliver(date(2024, 12, 29))
        first = cpu_seconds_of_a_run(nights.folder)
        idle = cpu_seconds_of_a_run(nights.folder)
        nights.deliver(date(2024, 12, 30))
        usual = cpu_seconds_of_a_run(nights.folder)
        print(f"first run {first:.0f} s CPU; nothing new {idle:.1f} s ({idle / first:.1%}); ", end="")
        print(f"a day's files {usual:.0f} s ({usual / first:.0%})")
        time_the_form(nights.folder)


if __name__ == "__main__":
    main()
