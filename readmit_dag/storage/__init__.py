"""Safe writes, hashes, the lock, and the names of what is in `output/`."""
