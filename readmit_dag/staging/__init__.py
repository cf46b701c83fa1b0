"""Typed rows, the row rules, the checks, and the extract that has passed them."""
