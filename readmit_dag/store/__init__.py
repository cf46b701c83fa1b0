"""Hashed outputs, the state folder, releases and the lock."""
