"""A class's results and marks."""
