"""The state folder: training sets, models, which is in service and why, and every score."""
