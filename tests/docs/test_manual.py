"""The manual's links, its messages, and every command and snippet of its tutorial and how-to pages."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import httpx2
import pytest

from tests.serving.servers import serving
from tests.support import ROOT, readmit, warehouse, write_files

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), *ROOT.glob("examples/**/README.md")]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_its_heading_and_every_page_is_linked():
    broken, linked = [], set()
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            linked.add(target := (page.parent / path).resolve() if path else page)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []
    assert {page.resolve() for page in (ROOT / "docs").rglob("*.md")} <= linked


def test_each_message_under_troubleshooting_is_one_that_the_product_has():
    files = [path for name in ("readmit_dag", "expectations") for path in (ROOT / name).rglob("*.*")]
    source = "".join(path.read_text() for path in files if path.suffix in (".py", ".json", ".html"))
    # A long message is written as several strings.
    source = re.sub(r"""["']\n\s*f?["']""", "", source)
    messages = re.findall(r'^\| "(.*?)" \|', (ROOT / "docs/troubleshooting.md").read_text(), re.MULTILINE)
    assert len(messages) > 20
    assert [message for message in messages if message not in source] == []


def apply_settings(block):
    """Its first line names the file, and where the rest goes."""
    heading, text = block.split("\n", 1)
    name, _, place = heading.removeprefix("# ").partition(", ")
    if place == "in place of its line":
        text = re.sub(rf"^{text.split()[0]} =.*\n", text, Path(name).read_text(), flags=re.MULTILINE)
    elif place:
        text += Path(name).read_text()
    write_files(Path(), {name: text})


def make_a_call():
    with (
        serving(Path()) as server,
        httpx2.Client(follow_redirects=True, trust_env=False, timeout=60) as browser,
    ):
        browser.get(server.address)
        lists = f"{server.origin}/worklist/"
        first = re.search(r'class="who" href="([^"&]+)', browser.get(lists).text)[1]
        assert "Recorded: Reached" in browser.post(lists + first, data={"outcome": "reached"}).text
        assert "9 of 10 still to make" in browser.get(lists).text


def run_command(line):
    if line == "readmit serve":
        make_a_call()
        return ""
    if "ENCOUNTER" in line:
        line = line.replace(
            "ENCOUNTER", warehouse(Path(), "SELECT min(encounter_id) FROM results.worklist")[0][0]
        )
    expanded = subprocess.run(f"echo {line}", shell=True, capture_output=True, text=True, check=True).stdout
    program, *arguments = shlex.split(expanded)
    if program == "cd":
        os.chdir(*arguments)
        return ""
    assert program == "readmit"
    return readmit(*arguments)


def without_figures(text):
    """Those of a model depend on the machine, and the date on the day."""
    return " ".join(re.sub(r"\w+ +0\.\d+ \(.*", "", text).split())


@pytest.mark.scenario
def test_the_tutorial_and_the_how_to_pages_do_what_they_say(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    how_to = sorted((ROOT / "docs/how-to").iterdir(), key=lambda page: page.stem == "add-a-study")
    for page in (ROOT / "docs/tutorial.md", *how_to):
        for language, block in BLOCK.findall(page.read_text()):
            if language == "sh":
                printed = "".join(map(run_command, block.splitlines()))
            elif language == "text":
                missing = [
                    line
                    for line in block.splitlines()
                    if without_figures(line) not in without_figures(printed)
                ]
                assert missing == [], printed
            elif language == "toml":
                apply_settings(block)
            elif language == "python":
                exec(block, {})
            else:
                # The installation has a test of its own.
                assert language == "console"
