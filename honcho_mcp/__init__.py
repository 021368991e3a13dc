"""Long-term memory for AI hosts, in Honcho or on your own disk."""

__version__ = "0.2.0"
