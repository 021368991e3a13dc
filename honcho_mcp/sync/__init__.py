"""Moving entries between the journal and Honcho."""
