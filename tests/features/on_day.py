from readmit_dag.nightly.late_codes import features_at
from readmit_dag.nightly.on_day import find_points_on_day


def features_on_day(database, cohort, day):
    return features_at(database, find_points_on_day(database, cohort, day), cohort.study, "FROM points")
