"""Finds out why memory does not work. It repairs nothing, and each finding says what would."""
