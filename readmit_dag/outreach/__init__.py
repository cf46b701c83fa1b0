"""The care team's work: one row for each patient, the day's calls, and whether they help."""
