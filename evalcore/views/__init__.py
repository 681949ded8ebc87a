"""The views. Each plans its work, visits a loaded model if it needs one, and returns scores."""
