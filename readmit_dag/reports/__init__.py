"""Pages and charts, from result tables only."""
