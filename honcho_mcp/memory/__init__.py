"""Use cases, one a file. They return data, which `results` puts into words."""
