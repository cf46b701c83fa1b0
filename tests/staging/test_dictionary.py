from readmit_dag.staging.dictionary import dictionary
from tests.support import ROOT


def test_the_data_dictionary_is_current():
    written = (ROOT / "docs" / "data-dictionary.md").read_text(encoding="utf-8")
    assert written == dictionary(), "run: python -m readmit_dag.staging.dictionary > docs/data-dictionary.md"
