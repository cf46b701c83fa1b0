"""Risk that is updated after discharge, in several windows."""
