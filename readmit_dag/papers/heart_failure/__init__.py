"""Readmission within 30 days of a stay for heart failure."""
