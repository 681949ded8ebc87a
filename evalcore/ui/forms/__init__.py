"""The forms that start an evaluation."""
