import re
import subprocess
import sys

from tests.support import ROOT


def test_a_job_is_printed_beside_its_baseline():
    command = [sys.executable, "-m", "benchmarks", "commands/help"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert re.search(r"^  bare Python( +[\d.]+){3}$", printed, re.MULTILINE)
    assert re.search(r"^  --help( +[\d.]+){5} +bare Python$", printed, re.MULTILINE)
