"""The `api` toolset's calls to Honcho."""
