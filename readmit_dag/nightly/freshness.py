"""Whether the extract is still being refreshed."""

from datetime import datetime
from pathlib import Path

from readmit_dag.etl.checked import Checked
from readmit_dag.store.step import Step, Summary


class Freshness(Step):
    description = "When the extract's latest encounter was."
    watches = {
        "fresh": "The latest encounter is within `stale_after_hours` of now, or of `as_of` if that is set."
    }

    def __init__(self, checked: Checked) -> None:
        super().__init__(checked.run, "freshness", [checked])
        self.checked = checked

    def build(self, folder: Path) -> Summary:
        return {"latest_at": self.checked.summary["latest_at"]}

    def warnings(self) -> dict[str, list[str]]:
        """Worked out in each run, since an extract goes stale by staying the same."""
        latest, as_of = self.summary["latest_at"], self.project.as_of
        hours = (
            ((as_of or self.run.now) - datetime.fromisoformat(latest)).total_seconds() / 3600 if latest else 0
        )
        if hours <= self.project.settings.stale_after_hours:
            return {"fresh": []}
        effect = (
            "before as_of, so later returns are missed" if as_of else "old, so the worklist is out of date"
        )
        return {"fresh": [f"the extract's latest encounter is {hours / 24:.0f} days {effect}"]}
