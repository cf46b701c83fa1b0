"""Prediction points: which episodes a risk is asked for, and when. Features take no other input of time.

sql/points/ has a query for each purpose: training, the worklist, and any day.
"""

from readmit_dag.database import Database, sql

# In the folder of a cohort from an extract.
INDEX_EPISODES_FILE, POINTS_FILE = "index_episodes.parquet", "prediction_points.parquet"


def points_at_checkpoints(database: Database, checkpoints: list[int]) -> str:
    """Those that a model is trained and judged on. It reads `index_episodes`, `cohort` and `follow_up`."""
    database.set(checkpoints=checkpoints)
    return sql("points/at_checkpoints")
