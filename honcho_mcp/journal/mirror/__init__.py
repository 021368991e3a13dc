"""What keeps the journal and Honcho in step across machines."""
