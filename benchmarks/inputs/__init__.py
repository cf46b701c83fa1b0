"""Makes what the jobs read. None of this is timed."""
