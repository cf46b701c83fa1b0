"""Accuracy on public data beside AutoGluon, on identical folds."""
