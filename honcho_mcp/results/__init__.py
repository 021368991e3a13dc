"""All wording of results, for a model or a person."""
