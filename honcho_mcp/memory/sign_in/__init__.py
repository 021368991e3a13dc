"""Verifying and saving this machine's credential."""
