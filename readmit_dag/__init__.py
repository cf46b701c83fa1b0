"""From an EHR extract to checked cohorts, calibrated risk models and reports."""
