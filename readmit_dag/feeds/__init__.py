"""Tells a bad night's extract from an ordinary one, by comparing its profile with those of earlier nights."""
