"""Signing in to Honcho, and keeping its grant alive."""
