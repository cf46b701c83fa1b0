"""The built-in studies and recipes, as TOML, and the small rule that one of them saves."""
