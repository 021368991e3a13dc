"""Finding and ranking entries."""
