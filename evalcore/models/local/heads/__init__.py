"""Classifiers: models whose head scores each of a few labels, and the baselines that they are set against."""
