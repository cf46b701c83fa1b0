"""readmit.toml and study files, as frozen, typed models."""
