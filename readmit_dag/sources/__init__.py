"""An extract's files, their formats, and the mappings from them to the staged tables."""
