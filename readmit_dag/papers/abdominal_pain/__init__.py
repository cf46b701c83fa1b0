"""Returns within 72 hours of an emergency visit for abdominal pain."""
