"""Finding damage in a SQLite journal, and reading what is left."""
