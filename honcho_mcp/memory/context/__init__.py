"""What a model is given before it answers. `recall.py` gathers it."""
