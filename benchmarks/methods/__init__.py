"""The methods beside their plain-library versions, on invented or simulated rows."""
