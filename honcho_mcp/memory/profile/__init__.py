"""What is known about the person, as they see and correct it."""
