"""What the server behind the reports' links gives out."""

from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlparse

import pytest

from readmit_dag.dag import build_defs
from readmit_dag.dag.report_links import report_link, serve_reports
from tests.dag.host import small_project
from tests.support import write_files


@pytest.fixture
def get(tmp_path):
    files = ["store/report/stays/abc/stays.html", "store/report/stays/abc/summary.json"]
    files += ["current/reports/index.html", "current/worklist/index.html", "current/worklist/worklist.csv"]
    write_files(tmp_path / "output", {name: name for name in [*files, "current/warehouse.duckdb"]})
    server = serve_reports(tmp_path)
    root = urlparse(report_link(tmp_path, "abc", "stays.html")).path.removesuffix("abc/stays.html")

    def get(path, **headers):
        with closing(HTTPConnection(*server.server_address)) as connection:
            connection.request("GET", root + path, headers=headers)
            answer = connection.getresponse()
            if answer.status == 302:
                return get(answer.headers["Location"].removeprefix(root))
            return answer.read().decode() if answer.status == 200 else answer.status

    assert server.server_address[0] == "127.0.0.1"
    yield get
    server.shutdown()
    server.server_close()


def test_only_reports_are_served(get):
    assert get("abc/stays.html") == "store/report/stays/abc/stays.html"
    assert get("abc/index.html") == get("current/index.html") == "current/reports/index.html"
    assert get("current/../worklist/index.html") == "current/reports/index.html"
    for path in ("abc/summary.json", "current/../worklist/worklist.csv", "current/..%2Fwarehouse.duckdb", ""):
        assert get(path) == 404
    assert get("abc/stays.html", Host="elsewhere.example") == 400


@pytest.mark.slow
def test_a_host_can_link_to_its_own_copies(tmp_path):
    definitions = build_defs(small_project(tmp_path, "visits"), reports_url="https://intranet.example/r/")
    result = definitions.resolve_job_def("refresh").execute_in_process()
    shown = [each.materialization.metadata for each in result.get_asset_materialization_events()]
    assert [each["report"].url for each in shown if "report" in each] == [
        "https://intranet.example/r/visits.html",
        "https://intranet.example/r/index.html",
    ]
    assert not definitions.sensors
