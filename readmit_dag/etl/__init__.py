"""Reading, staging, quality, cohorts and features: runs `sql/` and `expectations/`."""
