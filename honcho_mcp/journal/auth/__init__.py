"""What the HTTP server keeps of owners, clients and their tokens."""
