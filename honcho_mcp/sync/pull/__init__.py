"""Copies the user's side of Honcho into the journal."""
