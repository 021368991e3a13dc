"""What a person needs to look through their memory, pick from it, and see that it is gone."""
