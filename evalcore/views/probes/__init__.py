"""The Side effects view: questions that have nothing to do with the training task."""
