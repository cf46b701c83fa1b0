"""What was known about an episode at a prediction point. Each family is declared in `sql/features/`."""
