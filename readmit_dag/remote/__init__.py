"""The hospital's own databases, through SQLAlchemy. Nothing here knows what their tables mean."""
