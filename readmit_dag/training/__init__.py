"""Candidates, folds and searches, and the choice and fit of a model."""
