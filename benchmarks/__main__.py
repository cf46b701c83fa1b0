"""Times jobs beside their baselines, each in a fresh process.

A ratio is the row's figure over that of the row named under "Against".
"""

import argparse
import os
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.measure import JobFailedError
from benchmarks.table import HEADING

GROUPS = (
    "peers",
    "formats",
    "databases",
    "commands",
    "nights",
    "calls",
    "studies",
    "scale",
    "methods",
    "accuracy",
)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("chosen", nargs="*", metavar="GROUP[/JOB]", help=f"of {', '.join(GROUPS)}; by default all")
    add("--list", action="store_true", help="name the jobs, and run none")
    add("--size", choices=("small", "large"), default="small")
    add("--patients", type=int, help="in place of the size's, for jobs on a hospital")
    for option, variable, meaning in (
        ("--inputs", "READMIT_BENCHMARK_INPUTS", "keeps generated inputs between runs"),
        ("--public-data", "READMIT_PUBLIC_DATA", "holds mimic-iv-demo"),
        ("--aces", "READMIT_ACES", "a virtual environment with es-aces"),
        ("--pyhealth", "READMIT_PYHEALTH", "a virtual environment with pyhealth"),
        ("--autogluon", "READMIT_AUTOGLUON", "a virtual environment with autogluon.tabular"),
    ):
        default = os.environ.get(variable) or None
        add(option, type=os.path.abspath, default=default, metavar="DIR", help=f"{meaning} (${variable})")
    return parser


def _jobs(chosen: str) -> dict:
    group = chosen.partition("/")[0]
    if group not in GROUPS:
        raise LookupError(f"{group} is not a group. Choose from {', '.join(GROUPS)}.")
    jobs = {f"{group}/{name}": job for name, job in import_module(f"benchmarks.groups.{group}").JOBS.items()}
    if chosen != group and chosen not in jobs:
        raise LookupError(f"{chosen} is not a job. Choose from {', '.join(jobs)}.")
    return jobs if chosen == group else {chosen: jobs[chosen]}


def main() -> int:
    parser = _parser()
    options = vars(parser.parse_intermixed_args())
    try:
        jobs = {name: job for each in options.pop("chosen") or GROUPS for name, job in _jobs(each).items()}
    except LookupError as error:
        parser.error(str(error))
    if options.pop("list"):
        print(*jobs, sep="\n")
        return 0
    status = 0
    print(HEADING)
    with tempfile.TemporaryDirectory(prefix="readmit-benchmarks-") as scratch:
        bench = Bench(Path(scratch), **options)
        for name, job in jobs.items():
            print(name, flush=True)
            try:
                for row in job(bench):
                    print(row, flush=True)
            except Exception as error:  # The jobs that follow may be hours of work.
                reason = error if isinstance(error, JobFailedError) else traceback.format_exc()
                print(f"  failed: {reason}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
