"""The files of a training set and of a model, and how many events it takes to make them."""

LEAST_TO_TRAIN, LEAST_HELD_OUT = 50, 11

# In a training set's folder: the cohort's rows and, if there are any, those of its wider population.
ROWS_FILE, WIDER_FILE = "rows.parquet", "wider_rows.parquet"
# In a model's folder: the model, and invented rows with its risks for them.
MODEL_FILE, REFERENCE_FILE = "model.skops", "probes.parquet"
# In a model's folder too. Both have a row for each patient, so neither goes with a published scorer.
OUT_OF_FOLD_FILE, PREDICTIONS_FILE = "out_of_fold.parquet", "predictions.parquet"
# The candidate that every other must beat, and where it is saved beside the chosen one.
SIMPLE_RULE, SIMPLE_RULE_FOLDER = "rule", "simple_rule"
# The candidates that are a score in use, each with a feature set of its name.
SCORES = (SIMPLE_RULE, "hospital_score")
