"""Files given to `readmit score`, as far as their typed rows."""

from dataclasses import asdict

from readmit_dag.scoring.factors import Factor
from readmit_dag.scoring.inputs import Inputs
from readmit_dag.settings.project import Project, ProjectSettings


def test_a_long_file_with_decimal_commas_keeps_its_order(tmp_path):
    """Without ids, only its place says whose a risk is. Threads share a table in runs of 122,880 rows."""
    count, file = 250_000, tmp_path / "rows.csv"
    file.write_text("place;dose\n" + "".join(f"{place};{place % 9},5\n" for place in range(count)))
    factors = [asdict(Factor(name, name, "number", None, {})) for name in ("place", "dose")]
    about = {"missing": [], "is_prepared": True, "window_days": None, "factors": factors}
    typed = Inputs(Project(tmp_path, ProjectSettings(workers=2), {}), tmp_path, about).read(file).features
    assert typed["place"].is_sorted()
    assert typed["dose"].to_list() == [place % 9 + 0.5 for place in range(count)]
