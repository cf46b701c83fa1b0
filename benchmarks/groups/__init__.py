"""A module for each group. Its `JOBS` take a `Bench`, and yield rows as they are measured."""
