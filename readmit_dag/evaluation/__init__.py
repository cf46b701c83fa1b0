"""Metrics, intervals, calibration and curves, on plain arrays."""
