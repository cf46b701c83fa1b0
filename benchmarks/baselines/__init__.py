"""What the product is timed against. Some of these run in a peer's environment."""
