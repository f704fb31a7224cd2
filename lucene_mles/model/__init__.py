"""A model in memory: an immutable snapshot, and the functions that make one from another."""
