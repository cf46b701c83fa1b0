"""The tables that describe a cohort and judge a model."""
