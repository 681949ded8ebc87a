"""The pages of a run's results."""
