"""Takes forgotten messages out of Honcho, by copying the rest of their session and deleting it."""
