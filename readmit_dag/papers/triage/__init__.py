"""Admission, predicted at triage by a small network."""
