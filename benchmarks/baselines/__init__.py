"""What the product is timed against. Each file runs alone, some in a peer's environment."""
